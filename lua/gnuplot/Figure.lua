local extend = require('torch.extend')
local program = require('gnuplot.program')
local screen = require('gnuplot.screen')

---Gives a plot's own settings, and its command and data, for a grid of characters if one is given.
---@alias gnuplot.Plot fun(columns: integer?, rows: integer?): string, string

---Settings and a plot. Each drawing sends all of them, so nothing depends on gnuplot's state.
---@class gnuplot.Figure
---@field path? string
---@field format? string
---@field settings { key: any, command: string }[]
---@field plot? gnuplot.Plot
---@field isSaved boolean
---@field window? file*
local Figure = {}
Figure.__index = Figure

---gnuplot's terminal for each format, and patterns for how a whole file starts and ends.
Figure.FORMATS = {
  png = { terminal = 'png size 1024,768', start = '^.PNG', ending = 'IEND' },
  svg = { terminal = 'svg size 800,600 background "white"', start = '^<%?xml', ending = '</svg>' },
  eps = { terminal = 'postscript eps color', start = '^%%!PS', ending = '%%%%Trailer' },
  pdf = { terminal = 'pdf', start = '^%%PDF', ending = '%%%%EOF' },
}

---@param path? string
---@param format? string
---@return gnuplot.Figure
function Figure.new(path, format)
  return setmetatable({ path = path, format = format, settings = {}, isSaved = true }, Figure)
end

---Replaces the setting of that key.
---@param key any
---@param command string
function Figure:set(key, command)
  for i, setting in ipairs(self.settings) do
    if setting.key == key then
      table.remove(self.settings, i)
      break
    end
  end
  table.insert(self.settings, { key = key, command = command })
end

---@param terminal string
---@param ... integer The grid of characters.
---@return string
function Figure:script(terminal, ...)
  local lines = { 'reset', 'set encoding utf8', terminal, 'set termoption noenhanced' }
  local prelude, plot = self.plot(...)
  lines[#lines + 1] = prelude
  for _, setting in ipairs(self.settings) do
    lines[#lines + 1] = setting.command
  end
  lines[#lines + 1] = plot
  return table.concat(lines, '\n')
end

---Shows the figure as it is now. A file waits for `flush`.
---@param name string The function to name in errors.
function Figure:refresh(name)
  if not self.plot or self.path then
    self.isSaved = not self.plot
  elseif screen.hasWindows() then
    self.window = self.window or program.open()
    self.window:write(self:script(screen.terminal()), '\n')
    self.window:flush()
  else
    io.stdout:write(program.run(name, self:script(screen.terminal(), screen.size())), '\n')
    io.stdout:flush()
  end
end

---Makes a change, and takes it back if gnuplot refuses it.
---@param name string
---@param change fun()
function Figure:try(name, change)
  local plot, settings = self.plot, self.settings
  self.settings = { unpack(settings) }
  change()
  local ok, problem = pcall(self.refresh, self, name)
  if not ok then
    self.plot, self.settings = plot, settings
    error(problem, 0)
  end
end

---@param name string
---@param plot gnuplot.Plot
function Figure:draw(name, plot)
  self:try(name, function()
    self.plot = plot
  end)
end

---@param name string
function Figure:flush(name)
  if self.path and self.plot then
    self.isSaved = true -- A failure is reported once.
    local format = Figure.FORMATS[self.format]
    local picture = program.run(name, self:script('set terminal ' .. format.terminal))
    if
      picture == '' or picture:find(format.start) and not picture:sub(-1000):find(format.ending)
    then
      local cause = "a raw 'set output' or a full disk can cause that"
      extend.raise(
        name,
        '%s was not written, because gnuplot gave no whole picture: %s',
        self.path,
        cause
      )
    end
    extend.writeFile(name, self.path, picture)
  end
end

---@param name string
function Figure:close(name)
  if self.window then
    self.window:write('set terminal GPVAL_TERM close\n')
    self.window:close()
    self.window = nil
  elseif not self.isSaved then
    self:flush(name)
  end
end

return Figure
