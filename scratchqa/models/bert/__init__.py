"""BERT's encoder, on which the transformer, the retriever and the reader are built."""
