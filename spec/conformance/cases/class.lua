-- A class can be defined once only, so each case has names of its own, in the global table `zoo`.
local function class(name, parent)
  zoo = zoo or {}
  if parent then
    return torch.class('zoo.' .. name, 'zoo.' .. parent)
  end
  return torch.class('zoo.' .. name)
end

-- Defining and constructing

case('a class puts its constructor in its namespace and passes arguments to __init', function()
  local Cat = class('Cat')
  function Cat:__init(...)
    self.count, self.name = select('#', ...), ...
  end
  function Cat:greet()
    return 'I am ' .. self.name
  end
  local cat = zoo.Cat('Tom', nil, nil)
  return cat,
    cat:greet(),
    type(cat),
    type(zoo.Cat),
    rawequal(zoo.Cat, Cat),
    rawequal(getmetatable(cat), Cat)
end)

case('__init is optional and what it returns is ignored', function()
  class('Bare')
  class('Chatty').__init = function()
    return 5
  end
  return zoo.Bare(1, 2), torch.typename(zoo.Chatty())
end)

case('new constructs too, from the class, the constructor or an instance', function()
  local Ant = class('Ant')
  function Ant:__init(legs)
    self.legs = legs
  end
  return Ant.new(1), zoo.Ant.new(2), zoo.Ant(0).new(3)
end)

case('a name without a dot becomes a global', function()
  torch.class('ConformanceGlobal')
  local name = torch.typename(ConformanceGlobal())
  ConformanceGlobal = nil
  return name
end)

case('namespaces nest', function()
  class('Keeper')
  zoo.birds = { small = {} }
  torch.class('zoo.birds.small.Wren')
  return torch.typename(zoo.birds.small.Wren())
end)

case('a module table takes the constructor in place of the namespace', function()
  local module = {}
  torch.class('unseen.Mole', module)
  local _, parent = torch.class('unseen.Vole', 'unseen.Mole', module)
  return torch.typename(module.Vole()), parent.__typename, rawget(_G, 'unseen') == nil
end)

case('fields set on the constructor go to the class, and back', function()
  local Bee = class('Bee')
  Bee.legs = 6
  function zoo.Bee:buzz()
    return 'bzz'
  end
  return zoo.Bee.legs, zoo.Bee():buzz(), type(Bee.buzz), next(zoo.Bee) == nil
end)

case('an instance field hides a class field', function()
  class('Dog').sound = 'woof'
  local a, b = zoo.Dog(), zoo.Dog()
  a.sound = false
  return a.sound, b.sound, b.missing == nil
end)

-- Inheritance

case('torch.class returns the class and its parent', function()
  local Fish, none = class('Fish')
  local Cod, parent = class('Cod', 'Fish')
  return none == nil,
    rawequal(parent, Fish),
    rawequal(getmetatable(Cod), Fish),
    Cod.__typename,
    Cod.__version
end)

case('methods and __init are inherited, even those added later', function()
  local Ape = class('Ape')
  class('Chimp', 'Ape')
  class('Bonobo', 'Chimp')
  function Ape:__init(age)
    self.age = age
  end
  local bonobo = zoo.Bonobo(3)
  function Ape:describe()
    return torch.type(self) .. ' ' .. self.age
  end
  return bonobo:describe()
end)

case('a parent __init runs only when called', function()
  class('Bird').__init = function(self)
    self.wings = 2
  end
  local Owl, parent = class('Owl', 'Bird')
  function Owl:__init(call_parent)
    if call_parent then
      parent.__init(self)
    end
    self.night = true
  end
  return zoo.Owl(true), zoo.Owl(false)
end)

case('overriding leaves the parent alone', function()
  class('Horse').kind = function()
    return 'horse'
  end
  local Pony, parent = class('Pony', 'Horse')
  function Pony:kind()
    return 'small ' .. parent.kind(self)
  end
  return zoo.Pony():kind(), zoo.Horse():kind()
end)

-- Operators

case('tostring is the class name unless there is a __tostring__, which is inherited', function()
  local Elk = class('Elk')
  class('Moose', 'Elk')
  local before = tostring(zoo.Moose())
  function Elk:__tostring__()
    return 'a ' .. torch.type(self)
  end
  return before, tostring(zoo.Moose())
end)

case('a plain __tostring works on its own class and is not inherited', function()
  class('Yak').__tostring = function()
    return 'shaggy'
  end
  class('Calf', 'Yak')
  return tostring(zoo.Yak()), tostring(zoo.Calf())
end)

case('__call__ passes all arguments and results, and is inherited', function()
  class('Parrot').__call__ = function(self, ...)
    return torch.type(self), ...
  end
  class('Macaw', 'Parrot')
  return zoo.Macaw()('hello', 2)
end)

for _, operator in ipairs({
  {
    'add',
    function(a, b)
      return a + b
    end,
  },
  {
    'sub',
    function(a, b)
      return a - b
    end,
  },
  {
    'mul',
    function(a, b)
      return a * b
    end,
  },
  {
    'div',
    function(a, b)
      return a / b
    end,
  },
  {
    'mod',
    function(a, b)
      return a % b
    end,
  },
  {
    'pow',
    function(a, b)
      return a ^ b
    end,
  },
  {
    'concat',
    function(a, b)
      return a .. b
    end,
  },
}) do
  local name, use = operator[1], operator[2]

  case(('__%s__ is inherited and gets its operands in order'):format(name), function()
    local Base = class('Base_' .. name)
    local value = class('Derived_' .. name, 'Base_' .. name).new()
    local missing = raises(use, value, 1)
    Base['__' .. name .. '__'] = function(a, b)
      return torch.type(a) .. ' ' .. torch.type(b)
    end
    return missing, use(value, value), use(value, 1), use(1, value)
  end)
end

case('__unm__', function()
  class('Bat').__unm__ = function()
    return 'upside down'
  end
  return -zoo.Bat()
end)

case('__lt__, __le__ and __eq__', function()
  local Rank = class('Rank')
  function Rank:__init(n)
    self.n = n
  end
  function Rank.__lt__(a, b)
    return a.n < b.n
  end
  function Rank.__le__(a, b)
    return a.n <= b.n
  end
  local one, two = zoo.Rank(1), zoo.Rank(2)
  local by_identity = one == zoo.Rank(1)
  function Rank.__eq__(a, b)
    return a.n == b.n
  end
  return one < two, one > two, one <= one, two <= one, by_identity, one == zoo.Rank(1), one ~= two
end)

case('__index__ returns a value and true, or false to fall back on the class', function()
  local Herd = class('Herd')
  function Herd:size()
    return 3
  end
  function Herd:__index__(key)
    if type(key) == 'number' then
      return key * 10, true
    end
    return false
  end
  local herd = class('BigHerd', 'Herd').new()
  rawset(herd, 1, 'own')
  return herd[1], herd[2], herd:size(), herd.missing == nil
end)

case('__newindex__ returns true when it took the value, or false to store it', function()
  local taken = {}
  class('Pen').__newindex__ = function(_, key, value)
    if type(key) ~= 'number' then
      return false
    end
    taken[key] = value
    return true
  end
  local pen = zoo.Pen()
  pen[1], pen.name = 'pig', 'north'
  return pen, taken
end)

-- Asking for types

case('type falls back on the Lua type where typename gives nil', function()
  local names, plain = {}, setmetatable({}, {})
  for i, value in ipairs({
    1,
    's',
    {},
    true,
    print,
    io.stdout,
    plain,
    torch.Tensor(),
    torch.Timer(),
  }) do
    names[i] = { torch.type(value), torch.typename(value) or false }
  end
  return names, torch.type(nil), torch.typename(nil) == nil
end)

case('a constructor is a plain table to torch.type, but its metatable is the class', function()
  class('Emu')
  return torch.type(zoo.Emu), torch.type(torch.FloatTensor), getmetatable(zoo.Emu).__typename
end)

case('isTypeOf follows parents, by name or by constructor', function()
  class('Reptile')
  class('Gecko', 'Reptile')
  local gecko = zoo.Gecko()
  return torch.isTypeOf(gecko, 'zoo.Gecko'),
    torch.isTypeOf(gecko, 'zoo.Reptile'),
    torch.isTypeOf(gecko, zoo.Reptile),
    torch.isTypeOf(zoo.Reptile(), zoo.Gecko),
    torch.isTypeOf({}, 'zoo.Gecko'),
    torch.isTypeOf(1, 'number')
end)

case('isTypeOf needs a plain name to match in full, and a pattern only in part', function()
  local x, answers = torch.FloatTensor(), {}
  for _, spec in ipairs({
    'torch.FloatTensor',
    'torch.Float',
    'Tensor',
    'torch.*Tensor',
    'Tensor$',
    '^nn%.',
  }) do
    answers[spec] = torch.isTypeOf(x, spec)
  end
  return answers, torch.isTypeOf(x, torch.FloatTensor), torch.isTypeOf(x, torch.Tensor)
end)

case('version reads __version', function()
  local Fox = class('Fox')
  local before = torch.version(zoo.Fox())
  Fox.__version = 2
  return before, torch.version(zoo.Fox()), torch.version(torch.Tensor())
end)

-- Metatables by name

case('factory makes an instance without __init', function()
  class('Eel').__init = error
  return torch.typename(torch.factory('zoo.Eel')()),
    torch.factory('torch.IntTensor')(),
    torch.factory('torch.IntStorage')(),
    torch.factory('no.Such') == nil,
    torch.factory('torch.DiskFile') == nil
end)

case('getmetatable and getconstructortable look up by name', function()
  local Gnu = class('Gnu')
  return rawequal(torch.getmetatable('zoo.Gnu'), Gnu),
    rawequal(torch.getconstructortable('zoo.Gnu'), zoo.Gnu),
    rawequal(torch.getmetatable('torch.IntTensor'), getmetatable(torch.IntTensor())),
    torch.getmetatable('no.Such') == nil,
    torch.getconstructortable('no.Such') == nil
end)

case('setmetatable makes a table an instance, or changes its class', function()
  class('Tadpole').move = function()
    return 'swim'
  end
  class('Frog').move = function()
    return 'hop'
  end
  local value = { age = 1 }
  torch.setmetatable(value, 'zoo.Tadpole')
  local before = value:move()
  torch.setmetatable(value, 'zoo.Frog')
  return before, value:move(), torch.type(value), value
end)

case('newmetatable takes a parent, a constructor, a destructor, a factory and a module', function()
  class('Insect').legs = 6
  local module = {}
  local function make(size)
    return setmetatable({ size = size }, torch.getmetatable('zoo.Moth'))
  end
  local Moth = torch.newmetatable('zoo.Moth', 'zoo.Insect', make, nil, make, module)
  return module.Moth(2),
    Moth.new(3).legs,
    rawequal(torch.factory('zoo.Moth'), make),
    zoo.Moth == nil
end)

case('newmetatable without a constructor makes a class that cannot be called', function()
  class('Egg')
  return torch.newmetatable('zoo.Dodo').__typename,
    raises(zoo.Dodo),
    torch.factory('zoo.Dodo') == nil
end)

case('metatype names a plain metatable', function()
  local meta = {}
  torch.metatype('zoo.Stray', meta)
  return torch.typename(setmetatable({}, meta)), rawequal(torch.getmetatable('zoo.Stray'), meta)
end)

case('isequal is identity', function()
  local x, t = torch.Tensor(1), {}
  return torch.isequal(x, x),
    torch.isequal(x, torch.Tensor(x)),
    torch.isequal(x:storage(), x:storage()),
    torch.isequal(t, t),
    torch.isequal(t, {})
end)

case('setenv attaches a table to a torch object', function()
  local x = torch.Tensor()
  torch.setenv(x, { note = 'mine' })
  return torch.getenv(x)
end)

-- Extending tensors

case('a method set on torch.Tensor reaches only the default type', function()
  function torch.Tensor:first_element()
    return self[1]
  end
  local results =
    { torch.DoubleTensor({ 4 }):first_element(), torch.FloatTensor().first_element == nil }
  torch.Tensor.first_element = nil
  return results, torch.Tensor().first_element == nil
end)

case('a method can be set on the metatable of a tensor or a storage', function()
  local results = {}
  for i, name in ipairs({ 'IntTensor', 'IntStorage' }) do
    local meta = torch.getmetatable('torch.' .. name)
    rawset(meta, 'second_element', function(self)
      return self[2]
    end)
    results[i] = torch[name]({ 4, 5 }):second_element()
    meta.second_element = nil
  end
  return results
end)

case('a built-in method can be wrapped', function()
  local meta, calls = torch.getmetatable('torch.ShortTensor'), 0
  local fill = meta.fill
  function meta.fill(...)
    calls = calls + 1
    return fill(...)
  end
  local x = torch.ShortTensor(2):fill(3)
  meta.fill = fill
  return x, calls
end)

case('tensors take new operators and a new __tostring__', function()
  local meta = torch.getmetatable('torch.ShortTensor')
  local saved = { meta.__pow__, meta.__tostring__ }
  meta.__pow__, meta.__tostring__ =
    function(_, n)
      return 'power ' .. n
    end, function()
      return 'short'
    end
  local results = { torch.ShortTensor(1) ^ 2, tostring(torch.ShortTensor(1)) }
  meta.__pow__, meta.__tostring__ = saved[1], saved[2]
  return results
end)

case('methods can be called through the constructor', function()
  return torch.FloatTensor.size(torch.FloatTensor(2, 3), 2), torch.Tensor.sum(torch.ones(3))
end)

case('the default type decides what maths without a tensor makes', function()
  local x = torch.ones(1)
  torch.setdefaulttensortype('torch.FloatTensor')
  return torch.zeros(1),
    torch.linspace(0, 1, 2),
    torch.add(x, 1),
    torch.Tensor.__typename,
    torch.Storage.__typename
end)

-- Utilities

case('require gives the global torch, and sets paths and include', function()
  return rawequal(require('torch'), torch), type(paths), type(include), type(torch.include)
end)

case('a Timer reports real, user and sys, and stands still when stopped', function()
  local timer = torch.Timer()
  local same, first = rawequal(timer:stop(), timer), timer:time()
  os.execute('sleep 0.02')
  local stood = timer:time().real == first.real
  timer:resume()
  os.execute('sleep 0.02')
  local moved = timer:time().real >= first.real + 0.015
  return same,
    type(first.real),
    type(first.user),
    type(first.sys),
    stood,
    moved,
    timer:stop():reset():time().real
end)

case('tic and toc measure seconds', function()
  local start = torch.tic()
  return math.abs(start - os.time()) < 60, torch.toc(start) >= 0, torch.toc(start - 100) >= 100
end)

case('the thread count can be set', function()
  local before = torch.getnumthreads()
  torch.setnumthreads(1)
  local after = torch.getnumthreads()
  torch.setnumthreads(before)
  return after, torch.getnumcores() >= 1
end)

for _, bad in ipairs({
  {
    'a class without a name',
    function()
      torch.class()
    end,
  },
  {
    'a class in a missing namespace',
    function()
      torch.class('nowhere.Thing')
    end,
  },
  {
    'a class with an unknown parent',
    function()
      class('Orphan', 'Nobody')
    end,
  },
  {
    'defining a class twice',
    function()
      class('Twin')
      class('Twin')
    end,
  },
  {
    'calling an instance with no __call__',
    function()
      class('Mute').new()()
    end,
  },
  {
    'ordering instances with no __lt__',
    function()
      local Blob = class('Blob')
      return Blob.new() < Blob.new()
    end,
  },
  {
    'setmetatable with an unknown name',
    function()
      torch.setmetatable({}, 'no.Such')
    end,
  },
  {
    'an unknown default type',
    function()
      torch.setdefaulttensortype('torch.NoSuchTensor')
    end,
  },
  {
    'a default type that is not a string',
    function()
      torch.setdefaulttensortype(torch.FloatTensor)
    end,
  },
}) do
  case(bad[1] .. ' is an error', function()
    return raises(bad[2])
  end)
end
