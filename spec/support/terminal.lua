-- A command on a real pseudo-terminal.
local ffi = require('ffi')
local sys = require('sys')

ffi.cdef([[
  struct spec_poll { int descriptor; short wanted, got; };
  int spec_open_terminal(int flags) asm("posix_openpt");
  int spec_unlock(int descriptor) asm("unlockpt");
  const char *spec_name(int descriptor) asm("ptsname");
  int spec_poll(struct spec_poll *, unsigned long count, int milliseconds) asm("poll");
  long spec_read(int descriptor, void *bytes, size_t count) asm("read");
  long spec_write(int descriptor, const void *bytes, size_t count) asm("write");
  int spec_close(int descriptor) asm("close");
]])

local Terminal = {}
Terminal.__index = Terminal

local READ_WRITE_UNSHARED, PATIENCE = 0x80102, 60

-- Gives what has come up to and with the pattern, without carriage returns.
function Terminal:await(pattern)
  local buffer, started = ffi.new('char[4096]'), sys.clock()
  while not self.unread:find(pattern) do
    assert(sys.clock() < started + PATIENCE, ('expected %q, got %q'):format(pattern, self.unread))
    local isReady = ffi.C.spec_poll(ffi.new('struct spec_poll', self.descriptor, 1), 1, 100) > 0
    local count = isReady and tonumber(ffi.C.spec_read(self.descriptor, buffer, 4096)) or 0
    self.unread = self.unread .. ffi.string(buffer, math.max(0, count)):gsub('\r', '')
  end
  local last = select(2, self.unread:find(pattern))
  local text = self.unread:sub(1, last)
  self.unread = self.unread:sub(last + 1)
  return text
end

function Terminal:press(keys)
  assert(ffi.C.spec_write(self.descriptor, keys, #keys) == #keys)
end

-- Types a line, and gives what is shown between it and the next prompt.
function Terminal:enter(line)
  self:press(line .. '\r')
  return self:await('\n[t.][h.]> $'):match('^.-\n(.-)\n?[t.][h.]> $')
end

function Terminal:status()
  return tonumber(self:await('ended with %d+\n'):match('(%d+)\n$'))
end

-- Calls `body(terminal)`, and hangs up whatever happens.
return function(command, body)
  local descriptor = ffi.C.spec_open_terminal(READ_WRITE_UNSHARED)
  assert(descriptor >= 0 and ffi.C.spec_unlock(descriptor) == 0)
  local quote, name = require('spec.support.system').quote, ffi.string(ffi.C.spec_name(descriptor))
  local script = ('trap : INT; stty cols 200 rows 30; %s; echo "ended with $?"; read -r _'):format(
    command
  )
  local start = 'env --default-signal=INT TERM=xterm DISPLAY= setsid -wc sh -c %s <>%s >&0 2>&0'
  local child = assert(io.popen(start:format(quote(script), name)))
  local ok, problem = pcall(body, setmetatable({ descriptor = descriptor, unread = '' }, Terminal))
  ffi.C.spec_close(descriptor)
  child:close()
  if not ok then
    error(problem, 0)
  end
end
