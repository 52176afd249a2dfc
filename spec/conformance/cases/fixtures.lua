-- Files written by Torch7. fixtures/t7/README.md describes each.
local function load(name, ...)
  return torch.load(FIXTURES .. '/t7/' .. name, ...)
end

local function layout(x)
  return { size = x:size():totable(), stride = x:stride():totable(), offset = x:storageOffset() }
end

case('plain Lua values', function()
  return load('plain.t7')
end)
case('tensors of every type', function()
  return load('tensors.t7')
end)
case('storages of every type', function()
  return load('storages.t7')
end)
case('an ascii file', function()
  return load('ascii.t7', 'ascii')
end)
case('a file with 32-bit longs', function()
  return load('b32.t7', 'b32')
end)
case('b64 is the usual binary', function()
  return load('tensors.t7', 'b64').Long
end)
case('a tensor from before objects had versions', function()
  return load('unversioned.t7')
end)

case('views keep their geometry', function()
  local views, layouts = load('views.t7'), {}
  for _, name in ipairs({ 'whole', 'row', 'transposed', 'block', 'expanded' }) do
    layouts[name] = layout(views[name])
  end
  return views, layouts
end)

case('views share their storage', function()
  local views = load('views.t7')
  views.row:fill(0)
  return views.whole, views.block, views.storage, rawequal(views.whole, views.again)
end)

case('cycles', function()
  local root = load('cycles.t7')
  return rawequal(root.self, root),
    rawequal(root.children[1].parent, root),
    root.children[2].name,
    rawequal(root.children[1].sibling, root.children[2]),
    root.by_table[root.children[1]]
end)

case('a file written without references', function()
  local pair = load('unreferenced.t7', 'binary', false)
  pair[1]:zero()
  return pair
end)

case('instances of a class', function()
  local Layer = torch.class('fixture.Layer', {})
  function Layer:total()
    return self.weight:sum()
  end
  local layer = load('instance.t7')
  return layer,
    torch.typename(layer),
    torch.typename(layer.next),
    layer:total(),
    layer.weight == layer.next.weight
end)

case('a class with its own format', function()
  local Packed = torch.class('fixture.Packed', {})
  function Packed:read(file, version)
    self.version, self.count = version, file:readInt()
    self.values, self.label = file:readFloat(self.count), file:readObject()
  end
  return load('custom.t7')
end)

case('a generator and a saved state go on where they stopped', function()
  local saved = load('random.t7')
  torch.setRNGState(saved.state)
  return torch.initialSeed(),
    torch.randn(3),
    torch.random(),
    torch.initialSeed(saved.generator),
    torch.rand(saved.generator, 3)
end)
