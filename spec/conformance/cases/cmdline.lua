-- Runs body with io.write, print, io.stderr and os.exit diverted. Gives the output, the exit status, body's result.
local function captured(body)
  local saved = { output = io.output(), stderr = io.stderr, print = _G.print, exit = os.exit }
  local output, status = io.tmpfile(), 'no exit'
  io.output(output)
  io.stderr = io.tmpfile()
  _G.print = function() end
  os.exit = function(code)
    status = code
    error('exit')
  end
  local ok, result = pcall(body)
  io.output(saved.output)
  io.stderr, _G.print, os.exit = saved.stderr, saved.print, saved.exit
  assert(ok or status ~= 'no exit', result)
  output:seek('set')
  return output:read('*a'), status, ok and result or nil
end

local function trainer(...)
  local cmd = torch.CmdLine(...)
  cmd:text('Train a model')
  cmd:text()
  cmd:option('-rate', 0.1, 'learning rate')
  cmd:option('-name', 'net', 'name of the run')
  cmd:option('-cuda', false, 'use the GPU')
  cmd:option('-shuffle', true)
  cmd:option('--max_epochs', 10, 'when to stop')
  return cmd
end

local function copier()
  local cmd = torch.CmdLine()
  cmd:argument('-source', 'file to read')
  cmd:argument('target', 'file to write', 'string')
  cmd:option('-n', 1, 'copies')
  return cmd
end

for _, row in ipairs({
  { 'no words give the defaults, under keys without dashes', {} },
  { 'numbers are converted', { '-rate', '1e-3', '--max_epochs', '0x10' } },
  { 'a value may be negative', { '-rate', '-2' } },
  { 'a string option stays a string', { '-name', '12' } },
  { 'a value may be empty', { '-name', '' } },
  { 'a value may look like an option', { '-name', '-cuda' } },
  { 'a boolean takes no value and flips its default', { '-cuda', '-shuffle' } },
  { 'a boolean given twice flips once', { '-cuda', '-cuda' } },
  { 'the last of a repeated option wins', { '-rate', '1', '-rate', '2' } },
  { 'entries at 0 and below are ignored', { [-1] = 'luajit', [0] = 'train.lua', '-cuda' } },
}) do
  case(row[1], function()
    return trainer():parse(row[2])
  end)
end

case('default gives a fresh table of defaults', function()
  local cmd = trainer()
  cmd:parse({ '-rate', '5' })
  cmd:default().name = 'changed'
  return cmd:default(), torch.typename(cmd)
end)

case('arguments are taken in order, between options, as strings', function()
  return copier():parse({ 'a.txt', '-n', '3', '7' })
end)

case('an unknown option fills a free argument', function()
  return copier():parse({ '-x', 'b' })
end)

case('dashes inside a key are kept', function()
  local cmd = torch.CmdLine()
  cmd:option('--batch-size', 8, 'rows', 'number')
  cmd:option('plain', 'a')
  return cmd:parse({ '--batch-size', '16', 'plain', 'b' })
end)

for _, word in ipairs({ '-h', '-help', '--help' }) do
  case(word .. ' writes the help and exits with 0', function()
    return captured(function()
      trainer():parse({ [0] = 'train.lua', word })
    end)
  end)
end

case('help lists arguments and options in the order declared', function()
  return captured(function()
    copier():help()
  end)
end)

for _, row in ipairs({
  { 'an unknown option', trainer, { '-speed', '1' } },
  { 'an option with the wrong number of dashes', trainer, { '-max_epochs', '1' } },
  { 'a missing value', trainer, { '-rate' } },
  { 'a word for a number', trainer, { '-rate', 'fast' } },
  { 'a value after a boolean', trainer, { '-cuda', 'true' } },
  { 'too few arguments', copier, { 'a' } },
  { 'too many arguments', copier, { 'a', 'b', 'c' } },
}) do
  case(row[1] .. ' writes the help and exits with 1', function()
    local output, status = captured(function()
      row[2]():parse(row[3])
    end)
    return output:match('Usage: [^\n]*'), status
  end)
end

for _, row in ipairs({
  { 'is the prefix when nothing changed', {}, {} },
  { 'lists changed options in sorted order', { '-rate', '0.5', '-name', 'big' }, {} },
  { 'writes booleans as t and f', { '-cuda', '-shuffle' }, {} },
  {
    'leaves out keys set to true in its last argument',
    { '-rate', '0.5', '-name', 'big' },
    { name = true },
  },
  { 'always shows keys set to false in its last argument', {}, { rate = false } },
}) do
  case('string ' .. row[1], function()
    local cmd = trainer()
    return (
      select(
        3,
        captured(function()
          return cmd:string('run', cmd:parse(row[2]), row[3])
        end)
      )
    )
  end)
end

case('string puts arguments first', function()
  local cmd = copier()
  return (
    select(
      3,
      captured(function()
        return cmd:string('job', cmd:parse({ '-n', '2', 'a', 'b' }), {})
      end)
    )
  )
end)

case('string uses the separators given to the constructor', function()
  local cmd = trainer('_', ':')
  return (
    select(
      3,
      captured(function()
        return cmd:string('run', cmd:parse({ '-cuda', '-rate', '2' }), {})
      end)
    )
  )
end)

-- The lines that log writes, without the one that holds the starting time.
local function logged(prepare)
  local path, cmd = os.tmpname(), torch.CmdLine()
  captured(function()
    cmd:silent()
    prepare(cmd)
    cmd:log(path, { rate = 0.5 })
    _G.print('epoch', 1, nil, true)
  end)
  local lines = {}
  for line in io.lines(path) do
    lines[#lines + 1] = line:gsub('started on .*%]', 'started on DATE]')
  end
  os.remove(path)
  return lines
end

case('log copies the parameters and every later print to a file', function()
  return logged(function() end)
end)

case('addTime puts a formatted time and a name before each logged line', function()
  return logged(function(cmd)
    cmd:addTime('job', 'TIME ')
  end)
end)

case('an option with no default, or a default of another type, is an error', function()
  local cmd = torch.CmdLine()
  return raises(cmd.option, cmd, '-a'), raises(cmd.option, cmd, '-b', 1, 'help', 'string')
end)
