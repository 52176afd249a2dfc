std = 'luajit'
exclude_files = { 'build' }
-- stylua keeps code to its width, and cannot break strings or annotations.
max_line_length = false

files['spec'] = { std = '+busted' }
-- What the runner gives each case file, and the globals that cases make on purpose.
files['spec/conformance/cases'] = {
  read_globals = {
    'case', 'counted', 'data', 'drawn', 'include', 'indices', 'paths', 'positive', 'raises',
    'FIXTURES', 'REALS', 'TYPES',
  },
  globals = { 'io', 'os', 'torch', 'zoo', 'ConformanceGlobal', 'part_loaded', 'times_loaded' },
  self = false,
}
files['spec/conformance/snapshot.lua'] = { read_globals = { 'torch' } }
files['spec/conformance/inputs.lua'] = { read_globals = { 'torch' } }
files['bench/rows.lua'] = { read_globals = { 'torch', 'nn', 'optim' } }
