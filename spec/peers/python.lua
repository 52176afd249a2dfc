local system = require('spec.support.system')

-- Runs Python in a folder.
return function(folder, code)
  system.write(folder .. '/check.py', code)
  return system.run(('cd %s && "$PEER_PYTHON" check.py'):format(folder))
end
