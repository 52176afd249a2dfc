-- Busted's output: what failed, and one line of totals.
return function()
  local handler = require('busted.outputHandlers.base')()
  require('busted').subscribe({ 'exit' }, function()
    for _, list in ipairs({ handler.failures, handler.errors }) do
      for _, entry in ipairs(list) do
        print(('FAILED %s\n%s\n'):format(entry.name, tostring(entry.message)))
      end
    end
    local failed = handler.failuresCount + handler.errorsCount
    print(('%d passed, %d failed'):format(handler.successesCount, failed))
    return nil, true
  end)
  return handler
end
