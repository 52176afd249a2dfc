---Columns of figures, written to a file as they come, and drawn by gnuplot.
local extend = require('torch.extend')
local optim = require('optim.public')
local paths = require('paths')
local torch = require('torch')

local NAME, OPTIONS = 'optim.Logger', '[options: { [append: flag], [timestamp: flag] }]'

---@type table<optim.Logger, gnuplot.Figure>
local windows = setmetatable({}, { __mode = 'k' })

extend.document(
  NAME,
  'Writes a log of figures as tab-separated columns, to a file or to standard output. '
    .. '`setNames(list)` writes the header, and `add(list)` or `add({ name = value })` writes a '
    .. 'row, whose values are also kept in `symbols`. With `append` it continues an existing '
    .. "log, and refuses other columns. With `timestamp` it adds the time to the file's name. "
    .. '`plot(names...)` draws the columns into `filename.eps`, and also on the screen until '
    .. "`display(false)`. `style({ name = '-' })`, `setlogscale(on)` and the field `plotRawCmd` "
    .. 'change the drawing.',
  ('%s([filename: path], %s)'):format(NAME, OPTIONS)
)

---@class optim.Logger
---@field [string] any
local Logger = torch.class(NAME, nil, optim)

---@class optim.EarlierLog
---@field titles string[]
---@field rows string[][]
---@field cut boolean Its last line has no end, as after a crash.

---@param path string
---@return optim.EarlierLog?
local function readLog(path)
  local file = paths.filep(path) and io.open(path, 'rb')
  local text = file and file:read('*a') or ''
  if file then
    file:close()
  end
  local rows = {}
  for line in text:gmatch('([^\n]*)\n') do
    local cells = {}
    for cell in (line:gsub('\t?\r?$', '') .. '\t'):gmatch('([^\t]*)\t') do
      cells[#cells + 1] = cell
    end
    -- Every whole line ends in a tab.
    rows[#rows + 1] = (line:find('\t\r?$') or not rows[1]) and cells or nil
  end
  local titles = table.remove(rows, 1) or { text }
  return text ~= '' and { titles = titles, rows = rows, cut = text:sub(-1) ~= '\n' } or nil
end

---@param filename? string
---@param options? boolean|{ append?: boolean, timestamp?: boolean } A boolean is the timestamp.
function Logger:__init(filename, options)
  options =
    extend.check(NAME, OPTIONS, type(options) == 'table' and options or { timestamp = options })
  self.name, self.file = 'stdout', io.stdout
  if filename then
    extend.check(NAME, 'filename: path', filename)
    paths.mkdir(paths.dirname(filename))
    self.name = filename .. (options.timestamp and os.date('-%Y_%m_%d_%X') or '')
    self.earlier = options.append and readLog(self.name) or nil
    local file, problem = io.open(self.name, options.append and 'a' or 'w')
    self.file, self.epsfile =
      file or extend.raise(NAME, 'cannot open %s', problem), self.name .. '.eps'
  end
  self.empty, self.showPlot, self.logscale = true, true, false
  self.symbols, self.styles, self.names, self.idx = {}, {}, {}, {}
end

local ESCAPES = { ['\t'] = '\\t', ['\n'] = '\\n', ['\r'] = '\\r' }

---A tab or a line break would shift the columns, so it is written as its escape.
---@param text any
---@return string
local function cellFor(text)
  return (tostring(text):gsub('[\t\n\r]', ESCAPES))
end

---@param self optim.Logger
---@param cells string[]
local function writeLine(self, cells)
  local ok, problem = self.file:write(table.concat(cells, '\t'), '\t\n')
  if ok then
    ok, problem = self.file:flush()
  end
  return ok or extend.raise(NAME, 'cannot write %s: %s', self.name, problem)
end

---Writes the header, or takes up the rows of the log that is being continued.
---@param self optim.Logger
---@param keys any[]
---@param names table By key.
local function start(self, keys, names)
  local titles, earlier = {}, self.earlier
  for i, key in ipairs(keys) do
    titles[i] = cellFor(names[key])
  end
  if not earlier then
    writeLine(self, titles)
  elseif table.concat(titles, '\t') ~= table.concat(earlier.titles, '\t') then
    local expected, given = table.concat(earlier.titles, ', '), table.concat(titles, ', ')
    extend.raise(NAME, 'names: expected the columns of %s (%s), got %s', self.name, expected, given)
  elseif earlier.cut then
    self.file:write('\n')
  end
  for i, key in ipairs(keys) do
    self.symbols[key], self.styles[key] = {}, self.styles[key] or { '+' }
    for _, row in ipairs(earlier and earlier.rows or {}) do
      table.insert(self.symbols[key], row[i] ~= '' and (tonumber(row[i]) or row[i]) or nil)
    end
  end
  self.columns, self.names, self.empty, self.earlier = keys, names, false, nil
end

---Names the columns.
---@param names string[]
---@return optim.Logger
function Logger:setNames(names)
  local keys = {}
  for i in ipairs(extend.check(NAME, 'names: table', names)) do
    keys[i] = i
  end
  start(self, keys, names)
  for i, name in ipairs(names) do
    self.idx[name] = i
  end
  return self
end

---Takes the columns from the keys of the first row: sorted, or in the order of the earlier log.
---@param self optim.Logger
---@param values table
local function startFromKeys(self, values)
  local keys, names, places = extend.sortedKeys(values), {}, {}
  for i, title in ipairs(self.earlier and self.earlier.titles or {}) do
    places[title] = i
  end
  for i, key in ipairs(keys) do
    names[key], places[cellFor(key)] = key, places[cellFor(key)] or #keys + i
  end
  table.sort(keys, function(one, other)
    return places[cellFor(one)] < places[cellFor(other)]
  end)
  start(self, keys, names)
end

---Adds a row of values, by position or by name.
---@param values table
function Logger:add(values)
  extend.check(NAME, 'values: table', values)
  if self.empty then
    startFromKeys(self, values)
  end
  local row, cells = {}, {}
  for key, value in pairs(values) do
    extend.expect(
      self.symbols[self.idx[key] or key],
      NAME,
      'values',
      'the columns of the header',
      key
    )
    extend.expect(
      type(value) == 'number' or type(value) == 'string',
      NAME,
      tostring(key),
      'a number or a string',
      value
    )
    row[self.idx[key] or key] = value
  end
  for i, key in ipairs(self.columns) do
    cells[i] = type(row[key]) == 'number' and ('%11.4e'):format(row[key]) or cellFor(row[key] or '')
    table.insert(self.symbols[key], row[key])
  end
  writeLine(self, cells)
end

---Sets how `plot` draws each column, such as '-' or '+'.
---@param styles table<any, string|string[]>
---@return optim.Logger
function Logger:style(styles)
  for key, style in pairs(extend.check(NAME, 'styles: table', styles)) do
    self.styles[self.idx[key] or key] = type(style) == 'table' and style
      or { extend.check(NAME, 'style: string', style) }
  end
  return self
end

---Chooses whether `plot` has a logarithmic y axis.
---@param on boolean
function Logger:setlogscale(on)
  self.logscale = on
end

---Chooses whether `plot` also draws on the screen.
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
    extend.expect(self.symbols[key], NAME, 'names', 'those of columns', name)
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
