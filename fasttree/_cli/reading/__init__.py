"""From the bytes of a file to typed columns.

`sheet.read_sheet` finds the header and splits the cells. `training.read_training` then works out each
column's kind, and `matching.read_for_model` takes the kinds from a model. All that is wrong with a file,
or ambiguous in it, is a ValueError that names the row, the column and the mend.
"""
