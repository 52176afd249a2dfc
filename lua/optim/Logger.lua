---Columns of figures, written to a file as they come, and drawn by gnuplot.
local check = require('torch.check')
local declare = require('torch.binding.declare')
local errors = require('torch.binding.errors')
local optim = require('optim.public')
local paths = require('paths')
local torch = require('torch')

local NAME = 'optim.Logger'

---@type table<optim.Logger, gnuplot.Figure>
local windows = setmetatable({}, { __mode = 'k' })

declare.describe(
  NAME,
  'Writes a line for each `add(list)` or `add{name = value}`, under a header from `setNames(list)` or the first '
    .. 'keys, and gathers the values in `symbols`. `plot(names...)` draws them into `filename.eps` and, '
    .. 'until `display(false)`, in a window or on the terminal, as set by `style{name = "-" or "+" or "+-" or "."}`, `setlogscale(on)` and `plotRawCmd`.',
  NAME .. '([filename], [timestamp])'
)

---@class optim.Logger
---@field [string] any
local Logger = torch.class(NAME, nil, optim)

---@param filename? string
---@param timestamp? boolean
function Logger:__init(filename, timestamp)
  self.name, self.file = 'stdout', io.stdout
  if filename then
    check.string(NAME, 'filename', filename)
    paths.mkdir(paths.dirname(filename))
    self.name = filename .. (timestamp and os.date('-%Y_%m_%d_%X') or '')
    local file, problem = io.open(self.name, 'w')
    self.file, self.epsfile =
      file or errors.raise(NAME, 'cannot open %s', problem), self.name .. '.eps'
  end
  self.empty, self.showPlot, self.logscale = true, true, false
  self.symbols, self.styles, self.names, self.idx = {}, {}, {}, {}
end

---@param self optim.Logger
---@param cells string[]
local function writeLine(self, cells)
  local ok, problem = self.file:write(table.concat(cells, '\t'), '\t\n')
  if ok then
    ok, problem = self.file:flush()
  end
  return ok or errors.raise(NAME, 'cannot write %s: %s', self.name, problem)
end

---@param self optim.Logger
---@param keys any[]
local function addColumns(self, keys)
  for _, key in ipairs(keys) do
    self.symbols[key], self.styles[key] = {}, self.styles[key] or { '+' }
  end
  self.columns, self.empty = keys, false
end

---@param names string[]
---@return optim.Logger
function Logger:setNames(names)
  local keys = {}
  for i, name in ipairs(check.table(NAME, 'names', names)) do
    keys[i], self.idx[name] = i, i
  end
  self.names = names
  addColumns(self, keys)
  writeLine(self, names)
  return self
end

---@param values table
function Logger:add(values)
  check.table(NAME, 'values', values)
  if self.empty then
    local keys = {}
    for key in pairs(values) do
      keys[#keys + 1], self.names[key] = key, key
    end
    addColumns(self, keys)
    writeLine(self, keys)
  end
  local row, cells = {}, {}
  for key, value in pairs(values) do
    check.that(self.symbols[self.idx[key] or key], NAME, 'values', 'the columns of the header', key)
    check.that(
      type(value) == 'number' or type(value) == 'string',
      NAME,
      tostring(key),
      'a number or a string',
      value
    )
    row[self.idx[key] or key] = value
  end
  for i, key in ipairs(self.columns) do
    cells[i] = type(row[key]) == 'number' and ('%11.4e'):format(row[key]) or row[key] or ''
    table.insert(self.symbols[key], row[key])
  end
  writeLine(self, cells)
end

---@param styles table<any, string|string[]>
---@return optim.Logger
function Logger:style(styles)
  for key, style in pairs(check.table(NAME, 'styles', styles)) do
    self.styles[self.idx[key] or key] = type(style) == 'table' and style
      or { check.string(NAME, 'style', style) }
  end
  return self
end

---@param on boolean
function Logger:setlogscale(on)
  self.logscale = on
end

---@param on boolean
function Logger:display(on)
  self.showPlot = on
end

---@param self optim.Logger
---@param names any[]
---@return table[] curves As `gnuplot.plot` takes them.
local function curvesOf(self, names)
  local curves = {}
  for _, name in ipairs(names) do
    local key = self.idx[name] or name
    check.that(self.symbols[key], NAME, 'names', 'those of columns', name)
    local values = {}
    for i, value in ipairs(self.symbols[key]) do
      values[i] = tonumber(value) or (0 / 0)
    end
    for _, style in ipairs(type(self.symbols[key][1]) == 'number' and self.styles[key] or {}) do
      curves[#curves + 1] = { tostring(self.names[key]), torch.DoubleTensor(values), style }
    end
  end
  return curves
end

---@param self optim.Logger
---@param curves table[]
---@param figure gnuplot.Figure
local function draw(self, curves, figure)
  figure.settings = {}
  figure:set('grid', 'set grid')
  figure:set('logscale', self.logscale and 'set logscale y' or '')
  figure:set('raw', self.plotRawCmd or '')
  figure:draw('Logger:plot', require('gnuplot.curves').plot('Logger:plot', curves))
  figure:flush('Logger:plot')
end

---@param ... any The columns to draw; by default all.
function Logger:plot(...)
  local curves = curvesOf(self, ... and { ... } or self.columns or {})
  local Figure, screen = require('gnuplot.Figure'), require('gnuplot.screen')
  -- A picture that cannot be drawn is not worth the training run.
  local ok, problem = pcall(function()
    if curves[1] and self.epsfile then
      draw(self, curves, Figure.new(self.epsfile, 'eps'))
    end
    -- One in characters at every step would bury a redirected log.
    if curves[1] and self.showPlot and (torch.isatty(io.stdout) or screen.hasWindows()) then
      windows[self] = windows[self] or Figure.new()
      draw(self, curves, windows[self])
    end
  end)
  if not ok then
    io.stderr:write(tostring(problem), '\n')
  end
end
