"""Plain functions from data to Plotly figures. They set no text or background colour, and so suit any theme."""
