-- Exported models, checked by onnx.checker and run by onnxruntime on inputs other than the example.
local cases = require('spec.onnx.cases')
local catalogue = require('spec.nn.catalogue')
local nn = require('nn')
local onnx = require('onnx')
local python = require('spec.peers.python')
local system = require('spec.support.system')
local torch = require('torch')

-- For each NAME.onnx it prints the free dimensions, the operators, and what is wrong, if anything.
local CHECK = [=[
import glob, json, numpy as np, onnx, onnxruntime
onnxruntime.set_default_logger_severity(4)
report = {}
for path in glob.glob('*.onnx'):
    entry = report[path[:-5]] = {'free': '', 'ran': 0, 'operators': {}, 'weights': {}}
    try:
        onnx.checker.check_model(path, full_check=True)
        graph = onnx.load(path).graph
        entry['operators'] = {node.op_type: True for node in graph.node}
        entry['weights'] = {tensor.name: True for tensor in graph.initializer}
        session = onnxruntime.InferenceSession(path)
        inputs = session.get_inputs()
        entry['free'] = ' '.join(str(size) for size in inputs[0].shape)
        for trial in sorted(glob.glob(path[:-5] + '.*.npz')):
            data = np.load(trial)
            given = {x.name: data['input%d' % (i + 1)] for i, x in enumerate(inputs)}
            if all(isinstance(a, str) or a == b for x in inputs for a, b in zip(x.shape, given[x.name].shape)):
                for i, output in enumerate(session.run(None, given)):
                    np.testing.assert_allclose(output, data['output%d' % (i + 1)], 1e-4, 1e-4, strict=True)
                entry['ran'] += 1
    except Exception as problem:
        entry['problem'] = str(problem)[:300]
print(json.dumps(report))
]=]

local function flatten(value, prefix, into, counter)
  if type(value) == 'table' then
    for _, item in ipairs(value) do
      flatten(item, prefix, into, counter)
    end
    return into
  end
  counter[1] = counter[1] + 1
  value = type(value) == 'number' and torch.Tensor({ value }) or value
  into[prefix .. counter[1]] = value:type() == 'torch.DoubleTensor' and value:float()
    or value:clone()
  return into
end

-- Exports a model, and saves what it gives for each of the trials that it accepts.
local function prepare(folder, name, model, example, trials, options)
  onnx.export(model, example, ('%s/%s.onnx'):format(folder, name), options)
  if type(model) == 'table' then
    model:evaluate()
  end
  for i, input in ipairs(trials) do
    local data = flatten(input, 'input', {}, { 0 })
    local ok, output = pcall(function()
      return type(model) == 'table' and model:forward(input) or model(input)
    end)
    if ok then
      torch.save(('%s/%s.%d.npz'):format(folder, name, i), flatten(output, 'output', data, { 0 }))
    end
  end
end

local function check(folder)
  return require('cjson').decode((python(folder, CHECK)))
end

-- Each tensor with `extra` more slices along `dim`, if it has that many dimensions.
local function grown(sample, dim, extra)
  return catalogue.map(sample, function(x)
    if x:dim() < dim then
      return x
    end
    local more = x:index(dim, torch.LongTensor(extra):random(x:size(dim)))
    return torch.cat(x, x:type() == 'torch.DoubleTensor' and more:mul(0.9) or more, dim)
  end)
end

describe('onnxruntime', function()
  it('gives our output for every module of the catalogue that can be exported', function()
    system.inFolder(function(folder)
      local batched, problems = {}, {}
      for _, case in ipairs(cases.ofCatalogue()) do
        local trials = {
          case.sample(),
          grown(case.sample(), 1, 5),
          grown(case.sample(), 3, 5),
          grown(case.sample(), 4, 7),
        }
        pcall(prepare, folder, case.name, case.build(), case.sample(), trials)
      end
      for name, entry in pairs(check(folder)) do
        problems[name] = entry.problem or entry.ran == 0 and 'not run' or nil
        batched[name:match('%a+')] = batched[name:match('%a+')]
          or entry.free:find('^batch') and entry.ran > 1
      end
      assert.same({}, problems)
      for class in
        ('Concat Linear LookupTable SpatialConvolution SpatialMaxPooling SpatialBatchNormalization PixelShuffle Bottle JoinTable'):gmatch(
          '%a+'
        )
      do
        assert.truthy(batched[class], class)
      end
    end)
  end)

  -- Exports each of `models`, a name to a model, an example and more inputs, and gives the report.
  local function reportOn(models)
    local report
    system.inFolder(function(folder)
      for name, row in pairs(models) do
        prepare(folder, name, row[1], row[2], { unpack(row, 3) }, row.options)
      end
      report = check(folder)
    end)
    for name, row in pairs(models) do
      assert.same(
        { ran = #row - 2 },
        { ran = report[name].ran, problem = report[name].problem },
        name
      )
    end
    return report
  end

  local function sequence(...)
    local model = nn.Sequential()
    for _, layer in ipairs({ ... }) do
      model:add(layer)
    end
    return model
  end

  it('runs whole networks at other sizes, with the operators that it can optimise', function()
    local conv, pool = nn.SpatialConvolution, nn.SpatialMaxPooling(2, 2)
    local block = nn.ConcatTable()
      :add(sequence(conv(4, 4, 3, 3, 1, 1, 1, 1), nn.SpatialBatchNormalization(4)))
      :add(nn.Identity())
    local branches = nn.Concat(2):add(conv(4, 2, 1, 1)):add(
      sequence(nn.SpatialZeroPadding(1, 1, 1, 1), nn.SpatialAveragePooling(3, 3))
    )
    local flat = sequence(
      conv(3, 4, 3, 3),
      nn.ReLU(true),
      nn.View(4 * 6 * 6),
      nn.Dropout(),
      nn.Linear(144, 5),
      nn.LogSoftMax()
    )
    flat:getParameters()
    -- stylua: ignore
    local report = reportOn({
      residual = {
        sequence(conv(3, 4, 3, 3, 2, 2), nn.SpatialCrossMapLRN(3), block, nn.CAddTable(true), nn.ReLU(true), branches,
          nn.SpatialMaxPooling(3, 3, 2, 2):ceil(), nn.SpatialAdaptiveAveragePooling(1, 1), nn.View(-1):setNumInputDims(3), nn.Linear(6, 2)),
        torch.randn(1, 3, 32, 32), torch.randn(4, 3, 21, 47), torch.randn(1, 3, 50, 19),
      },
      generator = {
        sequence(nn.SpatialReflectionPadding(1, 1, 1, 1), conv(3, 8, 3, 3), pool, nn.SpatialMaxUnpooling(pool), nn.PixelShuffle(2),
          nn.SpatialFullConvolution(2, 2, 3, 3, 2, 2, 1, 1, 1, 1), nn.SpatialUpSamplingNearest(2), nn.SpatialUpSamplingBilinear(2), nn.Tanh()),
        torch.randn(1, 3, 8, 8), torch.randn(7, 3, 6, 10),
      },
      flat = { flat, torch.randn(1, 3, 8, 8), torch.randn(6, 3, 8, 8), options = { limit = 0 } },
    })
    assert.same(
      { 'batch 3 height width', 'batch 3 8 8' },
      { report.residual.free, report.flat.free }
    )
    for operator in
      ('Conv LRN BatchNormalization Relu Concat Pad AveragePool MaxPool Gemm'):gmatch('%a+')
    do
      assert.is_true(report.residual.operators[operator], operator)
    end
    assert.is_true(report.generator.operators.Resize and report.generator.operators.ConvTranspose)
    assert.is_true(
      report.flat.weights['modules.1.weight'] and report.flat.weights['modules.5.bias']
    )
  end)

  it('runs functions of tensors, and fixes a size that Lua has baked in', function()
    local w = torch.randn(4, 3)
    -- stylua: ignore
    local report = reportOn({
      arrays = {
        function(x)
          local y = torch.softmax(torch.matmul(x, w):cumsum(2)) / x:std() + torch.exp(x:mean())
          y:narrow(2, 2, 1):mul(2):clamp(0, 3)
          y[{ {}, 1 }] = 7
          return { torch.where(y:gt(2), y, -1), torch.cat(x:flip(2), x[{ {}, { 1, -1, 2 } }]:tril(), 2), x:topk(2, 2, true) }
        end,
        torch.randn(2, 4), torch.randn(9, 4),
      },
      baked = { function(x) return x / x:size(2) end, torch.randn(2, 4), torch.randn(5, 4) },
      pair = { function(x) return torch.cdist(x[1], w:t()) + x[2] end, { torch.randn(2, 4), torch.randn(2, 3) }, { torch.randn(6, 4), torch.randn(6, 3) } },
    })
    assert.equal('batch 4', report.baked.free)
  end)

  it('runs the models of the fixtures', function()
    require('nngraph')
    local function load(name)
      return torch.load(('spec/fixtures/models/%s.t7'):format(name)):double()
    end
    local models = {}
    for name, sizes in pairs(require('spec.onnx.cases').FIXTURES) do
      local model = name == 'mlp_ascii'
          and torch.load('spec/fixtures/models/mlp_ascii.t7', 'ascii'):double()
        or load(name)
      models[name] = { model, catalogue.sample(sizes), grown(catalogue.sample(sizes), 1, 3) }
    end
    -- Other people's models, where they are at hand.
    for name, sizes in pairs({ ['u1net.net'] = { 2, 3, 14, 16 }, ['xor_model.net'] = { 2, 2 } }) do
      local path = '../shared/fixtures/public/' .. name
      models[name] = require('paths').filep(path)
          and {
            torch.load(path):double(),
            catalogue.sample(sizes),
            grown(catalogue.sample(sizes), 1, 3),
          }
        or nil
    end
    reportOn(models)
  end)

  it('runs a transformer at any length, and an LSTM cell', function()
    local F, table, w = require('nn.functional'), torch.randn(9, 8), torch.randn(16, 8) / 3
    local function transformer(tokens)
      local x = F.embedding(tokens, table)
      local all = F.linear(F.rmsNorm(x), w):view(x:size(1), x:size(2), 4, 4):transpose(2, 3)
      local mixed = F.attention(
        F.rope(all:narrow(2, 1, 2)),
        F.rope(all:narrow(2, 3, 1)),
        all:narrow(2, 4, 1),
        { causal = true }
      )
      return F.linear(F.gelu(F.layerNorm(x + mixed:transpose(2, 3):contiguous():viewAs(x))), table)
    end
    require('nngraph')
    local x, h = nn.Identity()(), nn.Identity()()
    local gates = {
      nn.SplitTable(2)(
        nn.Reshape(2, 3)(nn.CAddTable()({ nn.Linear(4, 6)(x), nn.Linear(3, 6)(h) }))
      )
        :split(2),
    }
    local cell = nn.gModule(
      { x, h },
      { nn.CMulTable()({ nn.Sigmoid()(gates[1]), nn.Tanh()(gates[2]) }) }
    )
    reportOn({
      transformer = {
        transformer,
        torch.LongTensor(1, 5):random(9),
        torch.LongTensor(3, 11):random(9),
      },
      cell = {
        cell,
        { torch.randn(1, 4), torch.randn(1, 3) },
        { torch.randn(7, 4), torch.randn(7, 3) },
      },
    })
  end)
end)
