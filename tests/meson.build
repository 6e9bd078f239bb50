cmocka = dependency('cmocka')

unit_tests = [
  'base',
  'ctf',
  'digits',
  'expression',
  'flow_parts',
]
foreach name : unit_tests
  test(name, executable('test_' + name, 'unit/test_' + name + '.c', dependencies: [core, cmocka]))
endforeach
