-- The sys and xlua packages.
local function sys_case(name, body)
  case(name, function()
    return body(require('sys'), require('xlua'))
  end)
end

sys_case('execute trims, and includes the error stream', function(sys)
  return sys.execute('echo "  two words  "'),
    sys.execute('printf "a\\nb\\n"'),
    sys.execute('(echo oops >&2)'),
    sys.execute('true'),
    sys.fexecute('echo " file "')
end)

sys_case('clocks', function(sys)
  local start = sys.clock()
  sys.tic()
  sys.sleep(0.02)
  sys.usleep(10000)
  local elapsed = sys.toc()
  return elapsed >= 0.025, elapsed < 20, sys.clock() > start, math.abs(start - os.time()) < 60
end)

sys_case('the platform', function(sys)
  return sys.uname() == sys.OS, type(sys.OS), type(sys.prefix)
end)
sys_case('isNaN', function(sys)
  return sys.isNaN(0 / 0), sys.isNaN(1), sys.isNaN(math.huge)
end)
sys_case('paths', function(sys)
  return sys.dirname('/a/b/c.lua'), sys.concat('/a', 'b', '../c')
end)
sys_case('colours', function(sys)
  return sys.COLORS
end)
sys_case('fpath names the calling file', function(sys)
  return (select(2, sys.fpath()))
end)

for _, row in ipairs({
  { 'a,b,c', ',' },
  { ',a,,b,', ',' },
  { 'one  two', '%s+' },
  { 'none', ',' },
  { '', ',' },
}) do
  sys_case(('split %q at %q'):format(row[1], row[2]), function(sys)
    return sys.split(row[1], row[2]), row[1]:split(row[2])
  end)
end

sys_case('formatTime', function(_, xlua)
  local texts = {}
  for i, seconds in ipairs({ 0, 0.25, 1.5, 61.5, 3600, 3605, 3725, 90061 }) do
    texts[i] = xlua.formatTime(seconds)
  end
  return texts
end)

sys_case('unpack', function(_, xlua)
  local function parse(...)
    local all, size, width, mode = xlua.unpack(
      { ... },
      'parse',
      'an example',
      { arg = 'size', type = 'number', help = 'a size', req = true },
      { arg = 'width', type = 'number', help = 'a width', defaulta = 'size' },
      { arg = 'mode', type = 'string', help = 'a mode', default = 'fast' }
    )
    return { size, width, mode, all.mode }
  end
  return parse(3),
    parse(3, 4, 'slow'),
    parse({ size = 5, mode = 'slow' }),
    raises(parse, { width = 1 })
end)

sys_case('unpack_class', function(_, xlua)
  local object = {}
  xlua.unpack_class(
    object,
    { { a = 1 } },
    'Class',
    'an example',
    { arg = 'a', type = 'number', help = 'a' },
    { arg = 'b', type = 'number', help = 'b', default = 2 }
  )
  return object.a, object.b
end)

sys_case('table and string additions', function(_, xlua)
  return { table.splice({ 1, 2, 3, 4 }, 2, 2) },
    { table.splice({ 1, 2 }) },
    #table.prune({ 1, 2, 1, 3 }),
    ('math.pi'):tosymbol(),
    xlua.table2string({ 1, 'two', { 3 }, key = true })
end)

sys_case('errors and optional packages', function(sys, xlua)
  local caught
  xlua.trycatch(function()
    error('inner', 0)
  end, function(message)
    caught = message
  end)
  local _, message = pcall(xlua.error, 'broken', 'domain')
  return caught,
    message:find('<domain> broken', 1, true) ~= nil,
    xlua.require('no_such_package'),
    xlua.require('sys') == sys,
    xerror == xlua.error,
    xrequire == xlua.require,
    xprint == xlua.print
end)

sys_case('envparams keeps defaults', function(_, xlua)
  return xlua.envparams({ NOT_SET_ANYWHERE = 3 })
end)

sys_case('OptionParser', function(_, xlua)
  local parser, saved = xlua.OptionParser('%prog [options]'), _G.arg
  parser:option({ '-s', '--size', action = 'store', dest = 'size', help = 'a size', default = 1 })
  parser:option({ '-n', '--name', dest = 'name', help = 'a name', default = 'none' })
  parser:option({ '-v', action = 'store_true', dest = 'verbose', help = 'say more' })
  _G.arg = { '--size=4', 'file', '-v' }
  local options, rest = parser:parse()
  _G.arg = saved
  return options, rest
end)

sys_case('Profiler', function(_, xlua)
  local profiler = xlua.Profiler()
  profiler:start('work')
  local real, cpu = profiler:lap('work')
  return real >= 0, cpu >= 0, profiler:formatAll():find('<work>', 1, true) ~= nil
end)

sys_case('progress can run to the end', function(_, xlua)
  for step = 1, 3 do
    xlua.progress(step, 3)
  end
  return true
end)
