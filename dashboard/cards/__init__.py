"""Plain functions from a study to a finding and its chart. The pages and the report show the same cards."""
