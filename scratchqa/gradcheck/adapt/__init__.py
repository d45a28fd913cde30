"""From a user's code, in whatever form, to one `Subject` that can be run again and again."""
