-- What needs no other runtime. spec/peers/onnx_peer.lua runs the files.
local cases = require('spec.onnx.cases')
local nn = require('nn')
local onnx = require('onnx')
local paths = require('paths')
local system = require('spec.support.system')
local torch = require('torch')

local function inFolder(body)
  return function()
    system.inFolder(function(folder)
      body(folder .. '/model.onnx', folder)
    end)
  end
end

describe('onnx.export', function()
  it(
    'takes nine in ten modules, and docs/onnx.md lists the others',
    inFolder(function(path)
      local refused, all, count, listed = {}, {}, 0, {}
      for _, case in ipairs(cases.ofCatalogue()) do
        count, all[case.class] = count + (all[case.class] and 0 or 1), true
        local ok, problem = pcall(onnx.export, case.build(), case.sample(), path)
        assert(ok or problem:find('onnx.export: nn.'), problem)
        refused[case.class] = refused[case.class] or not ok or nil
      end
      for name in
        system
          .read('docs/onnx.md')
          :match('These layers cannot be exported:(.-)\n\n')
          :gmatch('`(%w+)`')
      do
        listed[name], listed[#listed + 1] = true, true
      end
      assert.is_true(#listed <= count / 10)
      for i = 1, #listed do
        listed[i] = nil
      end
      assert.same(listed, refused)
    end)
  )

  it(
    'leaves the model and the random stream as they were',
    inFolder(function(path)
      local model = nn.Sequential()
        :add(nn.WeightNorm(nn.Linear(3, 3)))
        :add(nn.BatchNormalization(3))
        :add(nn.Dropout())
      model:forward(torch.randn(4, 3))
      model:get(1).g:mul(2)
      local example = torch.randn(1, 3)
      local before, state = torch.serialize({ model, example }), torch.getRNGState()
      onnx.export(model, example, path)
      assert.equal(before, torch.serialize({ model, example }))
      assert.identical(state, torch.getRNGState())
      assert.matches('modules.2.running_mean', system.read(path), 1, true)
    end)
  )

  it(
    'names the layer that it cannot export, and writes nothing',
    inFolder(function(path)
      local Branch = torch.class('ExportedBranch', 'nn.Module', {})
      function Branch:updateOutput(input)
        -- Catching the error must not hide it.
        local ok, isPositive = pcall(self.test, input)
        return ok and isPositive and input or -input
      end
    -- stylua: ignore
    for _, row in ipairs({
      { 'Lua code reads the value', function(x) return x:sum() > 0 end },
      { 'Lua code reads the value', function(x) return x:narrow(2, x[1][1], 1) end },
      { 'torch.totable has no ONNX form', function(x) return x:totable() end },
      { 'torch.data has no ONNX form', function(x) return torch.data(x) end },
      { 'torch.inverse has no ONNX form', torch.inverse },
      { 'torch.uniform draws random numbers', function() return torch.uniform() > 0.5 end },
    }) do
      local branch = Branch.new()
      branch.test = row[2]
      local model = nn.Sequential():add(nn.Identity()):add(nn.Sequential():add(branch))
      assert.raises('ExportedBranch at modules.2.modules.1: ' .. row[1], onnx.export, model, torch.eye(2), path)
      assert.is_false(paths.filep(path))
    end
    end)
  )

  it(
    'refuses bad arguments',
    inFolder(function(path, folder)
      assert.raises('model: expected a module or a function', onnx.export, {}, torch.ones(1), path)
      local _, misfit = pcall(onnx.export, nn.Linear(3, 2), torch.ones(1, 4), path)
      assert.matches('expected 3 or Nx3, got 1x4', misfit)
      assert.not_matches('cannot be exported', misfit)
      assert.raises('example: expected a tensor with elements', onnx.export, torch.exp, { 1 }, path)
      assert.raises(
        'expected only the keys',
        onnx.export,
        torch.exp,
        torch.ones(1),
        path,
        { opset = 9 }
      )
      assert.raises(
        'missing',
        onnx.export,
        torch.exp,
        torch.ones(1),
        folder .. '/missing/model.onnx'
      )
    end)
  )
end)

describe('t7 FILE OUTPUT.onnx', function()
  local function t7(arguments)
    return system.run(('%s bin/t7 %s 2>&1 || echo failed'):format(system.luajit, arguments))
  end

  it(
    'finds the model in a checkpoint, and names its weights as for safetensors',
    inFolder(function(path, folder)
      torch.save(
        folder .. '/in.t7',
        { epoch = 1, net = nn.Sequential():add(nn.LookupTable(5, 2)):float() },
        'ascii'
      )
      assert.equal(path .. '\n', (t7(('%s/in.t7 %s --input 1x3:long'):format(folder, path))))
      assert.matches('net.modules.1.weight', system.read(path), 1, true)
    end)
  )

  it(
    'takes classes from -l alone, and runs no stored function',
    inFolder(function(path, folder)
      local definition =
        "require('nn'); torch.class('nn.Stored', 'nn.Module').updateOutput = function(self, x) return (self.f or torch.exp)(x) end"
      system.write(folder .. '/stored.lua', definition)
      system.lua(
        definition
          .. ([[; local layer = nn.Stored(); torch.save('%s/plain.t7', layer)
      layer.f = function(x) print('ran') return x end; torch.save('%s/code.t7', layer)]]):format(
            folder,
            folder
          )
      )
      local function export(file, options)
        return system.run(
          ('LUA_PATH="%s/?.lua;$LUA_PATH" %s bin/t7 %s/%s %s --input 2 %s 2>&1 || true'):format(
            folder,
            system.luajit,
            folder,
            file,
            path,
            options
          )
        )
      end
      assert.matches('nn.Stored', export('plain.t7', ''), 1, true)
      assert.matches('trusted', export('code.t7', '-l stored'), 1, true)
      assert.is_false(paths.filep(path))
      assert.equal(path .. '\n', (export('plain.t7', '-l stored')))
      assert.matches('--input: expected the sizes', t7(folder .. '/plain.t7 ' .. path), 1, true)
    end)
  )
end)
