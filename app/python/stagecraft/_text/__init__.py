"""From files of text and tables to arrays of tokens."""
