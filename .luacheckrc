std = 'luajit'
read_globals = { table = { fields = { 'pack' } } } -- torch defines it.
include_files = { '**/*.lua', 'bin/th' }
exclude_files = { 'build', 'spec/modern/recorded' }
-- stylua keeps code to its width, and cannot break strings or annotations.
max_line_length = false
-- A method keeps its signature, whether or not it needs its object.
self = false

files['spec'] = { std = '+busted' }
-- What the runner gives each case file, and the globals that cases make on purpose.
files['spec/conformance/cases'] = {
  read_globals = {
    'case', 'counted', 'data', 'drawn', 'include', 'indices', 'paths', 'positive', 'raises',
    'graph', 'nn', 'nngraph', 'xerror', 'xprint', 'xrequire', 'table',
    'FIXTURES', 'REALS', 'TYPES',
  },
  globals = { 'io', 'os', 'torch', 'tds', 'zoo', 'ConformanceGlobal', 'part_loaded', 'times_loaded' },
}
files['spec/conformance/snapshot.lua'] = { read_globals = { 'torch' } }
files['spec/conformance/inputs.lua'] = { read_globals = { 'torch' } }
files['bench/rows.lua'] = { read_globals = { 'torch', 'nn', 'optim' } }
