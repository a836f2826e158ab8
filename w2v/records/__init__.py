"""`w2v annotate`, which writes records back with new fields from any number of models.

`fields` asks the models, and `annotating` takes records from the inputs to the outputs. `table` is the contract that
`json_table`, `delimited_table` and `parquet_table` fulfil. `folders` shares out a folder's files, and resumes.
"""
