"""The synthetic film service behind the demo. The underscore makes the study reader skip this folder."""
