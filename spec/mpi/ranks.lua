local system = require('spec.support.system')

-- Runs the body of a function on each rank. It has no upvalues, and gets the package, its rank and the size.
return function(ranks, body, environment)
  local output, status
  system.inFolder(function(folder)
    system.write(folder .. '/body', string.dump(body))
    local code = 'local d = require("torch.distributed") assert = require("luassert") require("spec.support.assertions") '
      .. ('loadfile("%s/body")(d, d.rank(), d.size(), "%s")'):format(folder, folder)
    -- Open MPI does not free all that it takes.
    local settings = 'ASAN_OPTIONS=detect_leaks=0 ' .. (environment or '')
    local launcher = ranks > 0 and system.mpirun(ranks) or ''
    output, status =
      system.try(('%s %s %s -e %s'):format(launcher, settings, system.th, system.quote(code)))
  end)
  return output, status
end
