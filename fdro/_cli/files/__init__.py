"""Reading users' files and writing ours. Start at `training`, `later` or `sample`.

Each of those opens a `Sheet` (`formats`), which finds the table in its file (`csv_sheet`, `layout`,
`records`). A `Table` gives the sheet's cells their meaning (`quantities`, `categories`, `totals`),
and its columns become `Data` (`features`, `labels`). The `Schema` holds what training decided.
"""
