local torch = require('torch')
require('nn')

local function load(name, options)
  return torch.load('spec/fixtures/released/' .. name, options or {})
end

describe("the first release's files", function()
  local input = torch.Tensor({ 1, 2 })

  it('give a model that runs, with its parameters still flat', function()
    local saved = load('model.t7')
    assert.identical({ 745 / 64 }, saved.model:forward(input))
    saved.parameters:zero()
    assert.identical({ 0 }, saved.model:forward(input))
  end)

  it('keep their functions through a load and a save, for a reader that trusts them', function()
    local saved = load('model.t7')
    assert.raises('trusted = true', saved.model:clone().predict, input)
    local revived = torch.deserialize(torch.serialize(saved), { trusted = true })
    assert.equal(3 * 745 / 64, revived.model.predict(input))
    assert.equal(3 * 745 / 64, load('model.t7', { trusted = true }).model.predict(input))
    assert.is_function(revived.search)
  end)

  it('give views with the whole storage that they were saved with', function()
    local saved = load('views.t7', { format = 'ascii' })
    assert.same({ { 5, 6, 7, 8 }, { 3, 7, 11 } }, { saved[1]:totable(), saved[2]:totable() })
    assert.same({ 12, 'é\n' }, { #saved[1]:storage(), saved.text })
    assert.equal(saved[1]:storage(), saved[2]:storage())
  end)

  it('open under any name, and with nothing in them', function()
    assert.same({ 1, 2 }, load('table.csv'))
    assert.is_nil(load('nil.t7'))
  end)
end)
