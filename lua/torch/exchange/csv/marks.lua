---The options that name characters, which reading and writing share.

---@param transfer torch.Transfer
---@return string? separator, string? decimal
return function(transfer)
  local separator, decimal = transfer.options.separator, transfer.options.decimal
  local isSign = (separator or ','):find('^[^%w"\r\n%z\128-\255]$')
  transfer:expect(isSign, 'one ASCII sign as the separator', separator)
  transfer:expect((decimal or '.'):find('^[.,]$'), "'.' or ',' as the decimal", decimal)
  return separator, decimal
end
