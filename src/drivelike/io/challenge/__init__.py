"""The JSON files of the Amazon Last Mile Routing Research Challenge."""
