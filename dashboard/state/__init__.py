"""A study and a view as the dashboard holds them. Nothing here uses Streamlit."""
