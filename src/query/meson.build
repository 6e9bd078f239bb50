core_sources += files(
  'arithmetic.c',
  'binding.c',
  'evaluate.c',
  'event_filter.c',
  'expression.c',
  'reference.c',
  'scanner.c',
  'suggestion.c',
)
