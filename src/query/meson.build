core_sources += files(
  'arithmetic.c',
  'binding.c',
  'evaluate.c',
  'event_filter.c',
  'expression.c',
  'field_reader.c',
  'reference.c',
  'scanner.c',
  'shell_pattern.c',
  'suggestion.c',
  'terms.c',
)
