"""The inputs in integer codes: ids, runs, the truth and the catalogue, and the settings that apply to them."""
