core_sources += files(
  'arithmetic.c',
  'evaluate.c',
  'expression.c',
  'reference.c',
  'scanner.c',
  'suggestion.c',
)
