-- luajit translate.lua <KERNEL.ptx >KERNEL.c
-- Turns the PTX that NVRTC makes of our kernels into C, a statement at a time, with the words of ptx.h.
-- An instruction that is missing here is an error. The approximate ones are computed exactly.
local text = io.read('*a'):gsub('//[^\n]*', ''):gsub('%z', '')

local SPECIAL = {
  ['%tid.x'] = 'here.thread',
  ['%ntid.x'] = 'here.threads',
  ['%ctaid.x'] = 'here.block',
  ['%nctaid.x'] = 'here.blocks',
}
local ROUNDING = { rz = 'FE_TOWARDZERO', rm = 'FE_DOWNWARD', rp = 'FE_UPWARD' }
local TO_WHOLE = { rni = 'nearbyint', rzi = 'trunc', rmi = 'floor', rpi = 'ceil' }

-- $1 and so on are the sources, $w is the type of twice the width, and $b the number of bits.
-- stylua: ignore
local FORMULAS = {
  mov = '$1', add = '$1 + $2', sub = '$1 - $2', mul = '$1 * $2', mad = '$1 * $2 + $3', neg = '-$1',
  ['mul.hi'] = '($w)$1 * $2 >> $b', ['mad.hi'] = '(($w)$1 * $2 >> $b) + $3',
  div = 'divided($1, $2, 0)', rem = 'divided($1, $2, 1)', abs = '$1 < 0 ? -$1 : $1',
  min = '$1 < $2 ? $1 : $2', max = '$1 > $2 ? $1 : $2',
  ['and'] = '$1 & $2', ['or'] = '$1 | $2', xor = '$1 ^ $2', ['not'] = '~$1', ['not.pred'] = '!$1',
  shl = '$u2 < $b ? (u64)$1 << $u2 : 0', shr = '(s128)$1 >> ($u2 < $b ? $u2 : $b)',
  ['shf.l'] = '((u64)$2 << 32 | $1) << ($u3 & 31) >> 32', ['shf.r'] = '((u64)$2 << 32 | $1) >> ($u3 & 31)',
  clz = '$1 ? __builtin_clzll($1) - (64 - $b) : $b', popc = '__builtin_popcountll($1)',
  bfe = 'bit_field($1, $u2, $u3, ($w)-1 < 0)', bfi = 'with_bit_field($1, $2, $u3, $u4)',
  prmt = 'permuted($1, $2, $3)', selp = '$p3 ? $1 : $2',
}
-- stylua: ignore
local OF_FLOATS = {
  div = '$1 / $2', rcp = '1 / $1', abs = 'fabs($1)', min = 'fmin($1, $2)', max = 'fmax($1, $2)',
  fma = 'fma$f($1, $2, $3)', sqrt = 'sqrt$f($1)', rsqrt = '1 / sqrt($1)', copysign = 'copysign($2, $1)',
  ex2 = 'exp2($1)', lg2 = 'log2($1)', sin = 'sin($1)', cos = 'cos($1)', tanh = 'tanh($1)',
}
-- stylua: ignore
local TESTS = {
  eq = '$1 == $2', ne = '$1 < $2 || $1 > $2', lt = '$1 < $2', le = '$1 <= $2', gt = '$1 > $2', ge = '$1 >= $2',
  equ = '!($1 < $2 || $1 > $2)', neu = '$1 != $2', ltu = '!($1 >= $2)', leu = '!($1 > $2)',
  gtu = '!($1 <= $2)', geu = '!($1 < $2)', num = '$1 == $1 && $2 == $2', nan = '$1 != $1 || $2 != $2',
  finite = 'isfinite($1)', infinite = 'isinf($1) != 0', notanumber = '$1 != $1',
}
local ATOMIC = { add = 'old + $2', cas = 'old == $2 ? $3 : old', max = 'old > $2 ? old : $2' }

local registers, shared, targets = {}, {}, {}

local function bitsOf(kind)
  return tonumber(kind:match('%d+')) or 8
end

local function split(list)
  local items = {}
  for item in
    list
      :gsub('%b{}', function(group)
        return (group:gsub(',', ';'))
      end)
      :gmatch('[^,]+')
  do
    items[#items + 1] = item:match('^%s*(.-)%s*$'):gsub(';', ',')
  end
  return items
end

local function register(name)
  local family, number = name:match('^(.-)(%d+)$')
  return registers[name]
    or family and registers[family .. '<'] and ('%s[%s]'):format(registers[family .. '<'], number)
end

local function read(operand, kind)
  local form, digits = operand:match('^0([fd])(%x+)$')
  if operand:find('^!') then
    return '!' .. read(operand:sub(2), kind)
  elseif register(operand) then
    return register(operand) .. '.' .. kind
  elseif form then
    return ('((reg){.u64 = 0x%sULL}).%s'):format(digits, kind)
  end
  local value = SPECIAL[operand]
    or shared[operand] and ('(u64)%s - WINDOW'):format(operand)
    or operand
  return ('((%s)(%s))'):format(kind, value:find('^%-?%d+$') and value .. 'ULL' or value)
end

local function write(operand, kind, value)
  local field = kind:find('^[su]') and kind:sub(1, 1) .. '64' or kind
  return operand == '_' and ''
    or ('%s.%s = (%s)(%s);'):format(register(operand), field, kind, value)
end

local function pointer(operand, flags, kind, count)
  local base, offset = operand:match('^%[([^+]*)%+?(.*)%]$')
  local address = ('%s + %d'):format(read(base, 'u64'), tonumber(offset) or 0)
  address = flags.shared and ('WINDOW + (u32)(%s)'):format(address) or address
  return ('((%s *)aligned(%s, %d))'):format(kind, address, count * bitsOf(kind) / 8)
end

local function filled(formula, operands, kind)
  local words =
    { b = bitsOf(kind), w = kind:sub(1, 1) .. 2 * bitsOf(kind), f = kind == 'f32' and 'f' or '' }
  return (
    formula
      :gsub('%$([up]?)(%d)', function(as, number)
        return read(operands[number + 1], as == 'u' and 'u32' or as == 'p' and 'pred' or kind)
      end)
      :gsub('%$(%a)', words)
  )
end

-- Loads, stores, and the moves that pack or unpack a register.
local function moved(name, flags, kind, operands)
  local listed = operands[name == 'st' and 2 or 1]:match('^{(.*)}$')
    or operands[2]:match('^{(.*)}$')
  local parts, lines = split(listed or operands[name == 'st' and 2 or 1]), {}
  local narrow, packs = 'u' .. bitsOf(kind) / #parts, name == 'mov' and not operands[1]:find('^{')
  local source = name ~= 'mov' and pointer(operands[name == 'st' and 1 or 2], flags, kind, #parts)
    or ('(%s *)&whole'):format(narrow)
  for i, part in ipairs(parts) do
    local at, own = ('at[%d]'):format(i - 1), name == 'mov' and narrow or kind
    lines[i] = (name == 'st' or packs) and ('%s = %s;'):format(at, read(part, own))
      or write(part, own, at)
  end
  return ('{ %s whole = %s; __auto_type at = %s; %s %s }'):format(
    kind,
    name == 'mov' and not packs and read(operands[2], kind) or '0',
    source,
    table.concat(lines, ' '),
    packs and write(operands[1], kind, 'whole') or ''
  )
end

local function converted(flags, to, from, operands)
  local value = read(operands[2], from)
  for flag, rounder in pairs(TO_WHOLE) do
    value = flags[flag] and ('%s(%s)'):format(rounder, value) or value
  end
  if from:find('^f') and not to:find('^f') then
    local high = ('((s128)1 << %d)'):format(bitsOf(to) - (to:find('^s') and 1 or 0))
    value = ('saturated(%s, %s, %s - 1)'):format(value, to:find('^s') and '-' .. high or '0', high)
  end
  return write(
    operands[1],
    to,
    flags.sat and to:find('^f') and ('fmin(fmax(%s, 0), 1)'):format(value) or value
  )
end

-- Additions and subtractions that take or leave a carry.
local function withCarry(name, flags, kind, operands)
  local sign, unsigned = name:find('^sub') and '-' or '+', 'u' .. bitsOf(kind)
  local first = name:find('^mad')
    and filled(flags.hi and FORMULAS['mul.hi'] or FORMULAS.mul, operands, kind)
  return ('{ u128 sum = (u128)(%s)(%s) %s %s %s %s; %s %s }'):format(
    unsigned,
    first or read(operands[2], kind),
    sign,
    read(operands[#operands], unsigned),
    sign,
    name:find('c$') and 'carried' or '0',
    write(operands[1], kind, 'sum'),
    flags.cc and ('carried = sum >> %d & 1;'):format(bitsOf(kind)) or ''
  )
end

local function instruction(opcode, rest)
  local name, flags, kinds, operands = opcode:match('^%w+'), {}, {}, split(rest)
  for flag in opcode:gmatch('%.(%w+)') do
    flags[flag], flags[#flags + 1] = true, flag
    kinds[#kinds + 1] = (flag == 'pred' or flag:find('^[bsuf]%d+$')) and flag:gsub('^b', 'u') or nil
  end
  local kind = kinds[1]
  if name == 'bra' then
    return ('goto %s;'):format(rest)
  elseif name == 'brx' then
    return ('goto *(void *[]){&&%s}[%s];'):format(
      targets[operands[2]]:gsub(',', ', &&'),
      read(operands[1], 'u32')
    )
  elseif name == 'ret' or name == 'bar' or name == 'trap' then
    return ({ ret = 'return;', bar = 'here.barrier();', trap = '__builtin_trap();' })[name]
  elseif name == 'call' then
    local result, callee, arguments = rest:match('^%((.-)%),%s*([%w_$]+),%s*%((.*)%)')
    return ('%s(%s, %s);'):format(callee, result, arguments)
  elseif name == 'ld' or name == 'st' or name == 'mov' and rest:find('{') then
    return moved(name, flags, kind, operands)
  elseif name == 'cvt' then
    return converted(flags, kind, kinds[2], operands), flags
  elseif name == 'cvta' then
    local shift = not flags.shared and '' or flags.to and ' - WINDOW' or ' + WINDOW'
    return write(operands[1], kind, read(operands[2], kind) .. shift)
  elseif name == 'atom' then
    return ('{ __auto_type at = %s; %s old = *at; *at = %s; %s }'):format(
      pointer(operands[2], flags, kind, 1),
      kind,
      filled(ATOMIC[flags[#flags - 1]], operands, kind),
      write(operands[1], kind, 'old')
    )
  elseif (name == 'setp' or name == 'testp') and #operands <= 3 then
    return write(operands[1], 'pred', filled(TESTS[flags[1]], operands, kind))
  elseif flags.cc or name == 'addc' or name == 'subc' or name == 'madc' then
    return withCarry(name, flags, kind, operands)
  elseif flags.wide then
    local wide = filled('$w', operands, kind)
    local addend = operands[4] and ' + ' .. read(operands[4], wide) or ''
    return write(operands[1], wide, filled('($w)$1 * $2', operands, kind) .. addend)
  end
  local formula = kind and kind:find('^f') and OF_FLOATS[name]
    or FORMULAS[name .. '.' .. tostring(flags[1])]
    or FORMULAS[name]
  assert(formula and not flags.sat and not flags.clamp, 'no translation for ' .. opcode)
  return write(operands[1], kind, filled(formula, operands, kind)), flags
end

local function declaration(statement)
  local space, kind, names = statement:match('^%.(%a+).-%.([bsufp][%dred]+)%s+([^.].*)$')
  local lines = {}
  for i, name in ipairs(space == 'reg' and split(names) or {}) do
    local family, count = name:match('^(.*)<(%d+)>$')
    local own = 'R' .. (family or name):gsub('%%', '_')
    registers[family and family .. '<' or name] = own
    lines[i] = ('reg %s%s;'):format(own, count and '[' .. count .. ']' or '')
  end
  if space == 'reg' then
    return table.concat(lines, ' ')
  end
  local name, size, values = names:match('^([%w_$]+)%s*(%[?%d*%]?)%s*=?%s*(.*)$')
  shared[name] = space == 'shared'
  return ('%s _Alignas(16) u%d %s%s %s;'):format(
    (space == 'local' or space == 'param') and '' or 'static',
    bitsOf(kind),
    name,
    size == '' and '[1]' or size,
    values == '' and '' or '= {' .. values:gsub('[{}]', '') .. '}'
  )
end

local function statementOf(statement)
  local guard, guarded = statement:match('^@(%S+)%s+(.*)$')
  if guard then
    return ('if (%s) { %s }'):format(read(guard, 'pred'), statementOf(guarded))
  elseif statement:find('^%.') then
    return statement:find('^%.pragma') and '' or declaration(statement)
  end
  local line, flags = instruction(statement:match('^(%S+)%s*(.*)$'))
  for flag, mode in pairs(flags and ROUNDING or {}) do
    line = flags[flag] and ('fesetround(%s); %s fesetround(FE_TONEAREST);'):format(mode, line)
      or line
  end
  return line
end

-- Every parameter, and a function's result, is passed by its address.
local function heading(words, from)
  local parameters, kernel = {}, words:match('%.entry%s+([%w_]+)')
  for parameter in words:gmatch('%.param[^,)]-([%w_$]+)[%[%]%d]*%s*[,)]') do
    parameters[#parameters + 1] = 'const void *' .. parameter
  end
  if not kernel then
    local name = words:match('%)%s*([%w_$]+)') or words:match('%.func%s+([%w_$]+)')
    return ('static void %s(%s)'):format(name, table.concat(parameters, ', '))
  end
  local body = text:match('%b{}', from)
  return ('static void run_%s(const void *); const standin_kernel kernel_%s = {run_%s, %s, %d, &here};\nstatic void run_%s(%s)'):format(
    kernel,
    kernel,
    kernel,
    words:match('%[(%d+)%]'),
    body:find('bar%.sync') and 1 or 0,
    kernel,
    parameters[1]
  )
end

local at = text:match('%.address_size 64()')
while text:find('%S', at) do
  at = text:find('%S', at)
  local line
  local label, afterLabel = text:match('^([%w_$]+):%s*()', at)
  local words, afterWords = text:match('^(%.[^{;]*)()', at)
  if text:find('^[{};]', at) then
    line, at = text:sub(at, at), at + 1
    -- A block's registers hide those outside it.
    registers = line == '{' and setmetatable({}, { __index = registers })
      or line == '}' and getmetatable(registers).__index
      or registers
  elseif label and text:find('^%.branchtargets', afterLabel) then
    targets[label], at = text:match('^%S+([^;]*);()', afterLabel)
  elseif label then
    line, at = label .. ':;', afterLabel
  elseif words and (words:find('%.entry%s') or words:find('%.func%s')) then
    line, at = heading(words, afterWords), afterWords
  else
    line, at = text:match('^([^;]*);()', at)
    line = statementOf((line:gsub('%s+', ' ')))
  end
  io.write(line or '', '\n')
end
