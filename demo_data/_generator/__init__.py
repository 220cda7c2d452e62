"""The synthetic film service behind the demo. The underscore tells the study reader to pass this folder by."""
