"""Reading the files of a project. Each file is summarised, and its syntax tree is then discarded."""
