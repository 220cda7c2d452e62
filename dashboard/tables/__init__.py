"""Tables for the terminal, files, pages and the report: built once, written in any format."""
