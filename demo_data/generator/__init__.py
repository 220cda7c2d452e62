"""The synthetic film service behind the demo study."""
