-- The modules of the catalogue, with an example and other inputs for each.
local catalogue = require('spec.nn.catalogue')

local cases = {}

local CELL = { { 2, 3 }, { 2, 2 }, { 2, 2 } }

-- The sizes of the inputs of the models in spec/fixtures/models.
-- stylua: ignore
cases.FIXTURES = {
  convnet = { 2, 1, 4, 4 }, residual = { 2, 2, 4, 4 }, lstm_cell = CELL, siamese = { { 2, 3 }, { 2, 3 } },
  mlp_ascii = { 3, 3 }, generator = { 2, 3, 1, 1 }, old_fields = { 2, 1, 4, 4 }, old_graph = CELL,
}

function cases.ofCatalogue()
  local list = {}
  for _, row in ipairs(catalogue) do
    for i = 3, row.target and 0 or #row do
      list[#list + 1] = {
        class = row[1],
        name = ('%s_%d'):format(row[1], #list + 1),
        build = function()
          return catalogue.build(row)
        end,
        sample = function()
          return catalogue.sample(row[i], row.positive)
        end,
      }
    end
  end
  return list
end

return cases
