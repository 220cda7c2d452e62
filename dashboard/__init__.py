"""Everything that shows results: the Streamlit app, the report and the command line."""
