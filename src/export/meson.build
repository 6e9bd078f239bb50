core_sources += files(
  'csv.c',
  'csv_cell.c',
  'csv_file.c',
  'csv_table.c',
  'distinct_names.c',
)
