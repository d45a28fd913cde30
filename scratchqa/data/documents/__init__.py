"""A user's files as passages: find the files, read each into blocks, join and cut the blocks."""

from scratchqa.data.documents.folders import Found, find_documents
from scratchqa.data.documents.passage import Document, Passage
from scratchqa.data.documents.reading import passages_of, read_document

__all__ = ["Document", "Found", "Passage", "find_documents", "passages_of", "read_document"]
