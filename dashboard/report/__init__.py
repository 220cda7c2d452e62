"""One self-contained HTML file: the verdict, the main charts, the findings and the method."""
