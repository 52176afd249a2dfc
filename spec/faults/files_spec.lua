local fuzz = require('spec.support.fuzz')
local paths = require('paths')
local property = require('spec.support.property')
local system = require('spec.support.system')
local torch = require('torch')

local function ascii(...)
  return table.concat({ ... }, '\n') .. '\n'
end

local STORAGE = ascii(4, 2, 3, 'V 1', 19, 'torch.DoubleStorage')

-- A vector over a storage of 7, 8, 9.
local function vector(size, stride, offset, storage)
  return ascii(4, 1, 3, 'V 1', 18, 'torch.DoubleTensor', 1, size, stride, offset)
    .. (storage or STORAGE .. ascii(3, '7 8 9'))
end

local function refused(text, bytes)
  assert.raises(text, torch.deserialize, bytes, 'ascii')
end

local function nested(depth)
  local value = { 'core' }
  for _ = 2, depth do
    value = { value }
  end
  return value
end

describe('loading', function()
  it(
    'returns what was saved, in every format',
    property(function(draw)
      local x, format =
        draw:input(draw:kind(), draw:shape()), draw:pick({ 'binary', 'ascii', 'b32' })
      local copy =
        torch.deserialize(torch.serialize({ x, x:storage(), [x] = draw.state }, format), format)
      assert.identical(x, copy[1])
      assert.same(
        { x:stride():totable(), draw.state },
        { copy[1]:stride():totable(), copy[copy[1]] }
      )
      assert.equal(copy[2], copy[1]:storage())
    end)
  )

  it('refuses a file that is cut anywhere', function()
    for _, format in ipairs({ 'binary', 'ascii' }) do
      local bytes = torch.serialize({ 'text', torch.Tensor({ 123, 456, 789 }) }, format)
      for length = 0, #bytes - 1 do
        assert.raises('and then the end', torch.deserialize, bytes:sub(1, length), format)
      end
    end
  end)

  it('refuses a view that is not inside its storage', function()
    assert.identical({ 8, 9 }, torch.deserialize(vector(2, 1, 2), 'ascii'))
    refused('storage: expected at least 200', vector(200, 1, 1))
    refused('storage: expected at least 4', vector(3, 1, 2))
    refused('offset: expected 1 or more', vector(3, 1, 0))
    refused('expected a stride, got -1', vector(3, -1, 3))
    refused('expected a size, got -3', vector(-3, 1, 1))
    refused('got none', vector(3, 1, 1, ascii(0)))
    refused('expected the storage of a tensor', vector(3, 1, 1, ascii(1, 5)))
    refused('expected DoubleStorage', (vector(3, 1, 1):gsub('19\ntorch.DoubleS', '16\ntorch.IntS')))
  end)

  it('takes a size of zero as an empty tensor', function()
    assert.equal(0, torch.deserialize(vector(0, 1, 1), 'ascii'):dim())
  end)

  it('checks counts before it allocates', function()
    refused('expected a count, got -3', ascii(3, 1, -3))
    refused('expected a count, got -1', ascii(2, -1))
    refused('got 3 and then the end', STORAGE .. ascii('1000000000000000', '7 8 9'))
    refused('got 3 and then the end', ascii(2, 2 ^ 31 - 1, 'ab'))
    system.inFolder(function(folder)
      system.write(folder .. '/huge', STORAGE .. ascii('1000000000000000', '7 8 9'))
      local pipe = torch.PipeFile('cat ' .. system.quote(folder .. '/huge'))
      assert.raises('got 3 and then the end', pipe.readObject, pipe)
      pipe:close()
    end)
  end)

  it('refuses keys that a table cannot have, and classes that are not defined', function()
    refused('expected a boolean of 0 or 1, got 2', ascii(3, 1, 1, 5, 2, 0))
    refused('expected a table key, got nil', ascii(3, 1, 1, 0, 0))
    refused('expected a table key, got nan', ascii(3, 1, 1, 1, 'nan', 0))
    refused('got "torch.OddTensor"', ascii(4, 1, 3, 'V 1', 15, 'torch.OddTensor'))
    refused('got "torch.DiskFile"', ascii(4, 1, 3, 'V 1', 14, 'torch.DiskFile'))
  end)

  it('refuses one table as the fields of two instances', function()
    local function instance(id)
      return ascii(4, id, 3, 'V 1', 13, 'torch.CmdLine', 3, 9)
    end
    refused('fields of its own', ascii(3, 1, 1) .. instance(2) .. ascii(0) .. instance(3))
  end)

  it('goes far deeper than a Lua stack, and keeps the path in an error short', function()
    local copy = torch.deserialize(torch.serialize(nested(30000)))
    for _ = 2, 30000 do
      copy = copy[1]
    end
    assert.same({ 'core' }, copy)
    local deep = { io.stdout }
    for _ = 1, 1000 do
      deep = { deep }
    end
    assert.matches('userdata at <%?>[.1]+%.%.%.[.1]+$', select(2, pcall(torch.serialize, deep)))
  end)

  it('stops at the limit of nesting', function()
    local format = require('torch.file.format')
    local limit, bytes = format.MAX_DEPTH, torch.serialize(nested(600), 'ascii')
    finally(function()
      format.MAX_DEPTH = limit
    end)
    format.MAX_DEPTH = 500
    refused('at most 500 levels', bytes)
    assert.raises('at most 500 levels', torch.serialize, nested(600))
  end)

  it('refuses a file of zeros, but opens a saved nil', function()
    system.inFolder(function(folder)
      system.write(folder .. '/blank', ('\0'):rep(4096))
      assert.raises('got zeros', torch.load, folder .. '/blank')
      system.write(folder .. '/nil', torch.serialize(nil))
      assert.is_nil(torch.load(folder .. '/nil'))
    end)
  end)

  it('passes over spaces at the ends of lines', function()
    local text = torch.serialize({ key = '12' }, 'ascii'):gsub('\n', ' \t\n')
    assert.same({ key = '12' }, torch.deserialize(text, 'ascii'))
  end)

  it('names the cause when a file is of another kind', function()
    local text = torch.serialize({ 'ab' }, 'ascii')
    assert.raises("got an ascii file: give the format 'ascii'", torch.deserialize, text)
    assert.raises('got a gzip file', torch.deserialize, '\031\139\008\000')
    refused('a Windows line ending', (text:gsub('\n', '\r\n')))
  end)

  it('gives CPU tensors for those of a GPU, still sharing', function()
    local saved = torch.load('spec/fixtures/t7/cuda.t7')
    assert.identical(torch.FloatTensor({ { 0.5, 1, 1.5 }, { 2, 2.5, 3 } }), saved.weight)
    assert.identical(torch.LongTensor({ 3, 1, 2 }), saved.labels)
    assert.identical(torch.HalfTensor({ 1.5, -2 }), saved.half)
    assert.identical(torch.ByteTensor({ 1, 0, 1 }), saved.mask)
    assert.identical(torch.DoubleTensor({ 0.25, 0.125 }), saved.loss)
    assert.identical(torch.FloatTensor(), saved.output)
    saved.parameters:zero()
    assert.identical({ 0, 0 }, saved.bias)
  end)

  it('keeps a function of another Lua as a placeholder, which saves back unchanged', function()
    local bytes = ascii(8, 1, 5, '\27LJ\1?', 3, 2, 0)
    local placeholder = torch.deserialize(bytes, 'ascii')
    assert.raises('another version of Lua', placeholder)
    assert.equal(bytes, torch.serialize(placeholder, 'ascii'))
  end)

  it('in safe mode refuses functions, also under a class with its own format', function()
    local Box = torch.class('files_spec.Box', {})
    function Box:read(file)
      self.content = file:readObject().content
    end
    local box = Box.new()
    box.content = function() end
    assert.is_function(torch.deserialize(torch.serialize(box)).content)
    assert.raises(
      'only data in safe mode',
      torch.deserialize,
      torch.serialize(box),
      { safe = true }
    )
    assert.same(
      { 1 },
      torch.deserialize(torch.serialize({ 1 }, 'ascii'), { safe = true, format = 'ascii' })
    )
    assert.raises('got "save"', torch.deserialize, torch.serialize(1), { save = true })
  end)

  it(
    'in safe mode survives damaged files',
    property(function(draw)
      assert.is_nil(fuzz.tryOne(draw))
    end, 3000)
  )
end)

describe('saving', function()
  -- `save(path)` must fail over an earlier file.
  local function assertKeepsOldFile(save)
    system.inFolder(function(folder)
      torch.save(folder .. '/kept', 1)
      save(folder .. '/kept')
      assert.equal(1, torch.load(folder .. '/kept'))
      assert.equal(3, #paths.dir(folder))
    end)
  end

  it('keeps the earlier file when a value cannot be saved, and says where that is', function()
    assertKeepsOldFile(function(path)
      local worker = coroutine.create(print)
      local function job()
        return worker
      end
      assert.raises(
        'cannot save the thread at <?>.jobs.1.worker',
        torch.save,
        path,
        { jobs = { job } }
      )
    end)
  end)

  it('keeps the earlier file when the disk is full', function()
    assertKeepsOldFile(function(path)
      local code = ('print(pcall(torch.save, %q, torch.ones(100)))'):format(path)
      assert.matches('^false.*cannot write', system.lua(code, "trap '' XFSZ; ulimit -f 1;"))
    end)
  end)

  it('keeps the earlier file when the object is nil', function()
    assertKeepsOldFile(function(path)
      assert.raises('expected a value to save', torch.save, path)
    end)
  end)

  it('leaves nothing behind when it is killed', function()
    assertKeepsOldFile(function(path)
      local code = [[local Fatal = torch.class('Fatal')
        function Fatal:write(file) file:writeObject(torch.ones(1e4)) os.execute('kill -9 $PPID') end
        torch.save(%q, Fatal.new())]]
      local command = ('%s -l torch -e %s'):format(system.luajit, system.quote(code:format(path)))
      assert.equal(137, select(2, system.try(command)))
    end)
  end)

  it("removes an abandoned temporary file, and spares a live writer's", function()
    system.inFolder(function(folder)
      local stem = folder .. '/.af63dc4c8601ec8c-' -- The hash of the name 'a'.
      system.write(stem .. '1.part', 'abandoned')
      local code = ('torch.save(%q, 1)'):format(folder .. '/a')
      system.lua(code, ('flock %s0.part env'):format(stem))
      assert.same({ true, false }, { paths.filep(stem .. '0.part'), paths.filep(stem .. '1.part') })
      assert.equal(1, torch.load(folder .. '/a'))
    end)
  end)

  it('writes to an inherited descriptor, in order with the other output', function()
    system.inFolder(function(folder)
      local code = [[io.write('a') torch.save('/dev/stdout', 5, 'ascii') io.write('b')
        local file = torch.DiskFile('/dev/fd/1', 'w') file:writeString('c') file:close()]]
      local command = '{ echo first; %s -l torch -e %s; echo last; } >%s/out'
      system.run(command:format(system.luajit, system.quote(code), folder))
      assert.equal('first\na1\n5\nbclast\n', system.read(folder .. '/out'))
    end)
  end)

  it('refuses a cycle when references are off', function()
    local loop = {}
    loop.self = loop
    assert.raises('cycle at <?>.self', torch.serialize, loop, 'binary', false)
  end)

  it('writes a device in place, and reports its failure', function()
    assert.raises('No space left', torch.save, '/dev/full', 1)
  end)

  it('keeps links and permissions, and takes any name', function()
    system.inFolder(function(folder)
      local target, link = folder .. '/a "b" $c `d`.t7', folder .. '/link'
      system.run(('ln -s %s %s'):format(system.quote(paths.basename(target)), link))
      torch.save(link, 1)
      system.run('chmod 640 ' .. link)
      torch.save(link, 2)
      assert.equal(2, torch.load(target))
      assert.equal('640\n', system.run('stat -c %a ' .. system.quote(target)))
      assert.raises('torch.save: got the arguments', torch.save, target .. '\0.bak', 3)
    end)
  end)

  it('refuses a Long that 32 bits cannot hold', function()
    assert.raises('fits in 4 bytes', torch.serialize, torch.LongTensor({ 2 ^ 40 }), 'b32')
  end)

  it('skips a field that holds one of the package functions, as for a built-in', function()
    local code =
      "local o = torch.class('A').new() o.f = torch.exp print(torch.deserialize(torch.serialize(o)).f)"
    assert.matches('cannot write object field <f> of <A>.*nil\n$', system.lua(code))
  end)
end)

describe('a file', function()
  it('reports a pipe whose reader has gone', function()
    local pipe = torch.PipeFile('true', 'w')
    assert.raises('Broken pipe', pipe.writeString, pipe, ('x'):rep(1000000))
    pcall(pipe.close, pipe)
  end)

  it('in memory can be given its own storage, or have it shrink', function()
    local file = torch.MemoryFile():binary()
    file:writeString('ab')
    file:writeChar(file:storage())
    assert.equal('abab\0\0', file:storage():string())
    file:storage():resize(0)
    file:writeString('c')
    assert.equal('c\0', file:storage():string())
  end)

  it('refuses a number that its type cannot hold', function()
    local file = torch.MemoryFile(torch.CharStorage():string('70000\0'))
    assert.raises('expected 1 Short element', file.readShort, file)
  end)

  it('in shared memory is seen by a second mapping, and goes with its storage', function()
    local name = '/' .. paths.basename(paths.tmpname())
    local storage = torch.FloatStorage(name, true, 3, true):fill(5)
    assert.same({ 5, 5, 5 }, torch.FloatStorage(name, true, 0, true):totable())
    storage:free()
    assert.is_false(paths.filep('/dev/shm' .. name))
  end)
end)
