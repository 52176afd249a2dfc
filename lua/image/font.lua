---The characters from the space to the tilde. Each digit, in base 32, is a row of five pixels.
local GLYPHS = [[
0000000 4444404 aa00000 0avava0 4fke5u4 pp248jj 8kk8lid 4400000 2444442 8444448 0level0 044v440
0000448 000e000 0000004 122488g ehhlhhe 4ck444v eh168gv u11e11u iiiv222 vggu11u egguhhe v122444
ehhehhe ehhf11e 0040040 0040448 0248420 00v0v00 0842480 eh16404 ehnlngf 4ahhvhh uhhuhhu fgggggf
uhhhhhu vgguggv vgguggg fggjhhf hhhvhhh v44444v 11111he hhisihh ggggggv hrlhhhh hppljjh ehhhhhe
uhhuggg ehhhhe3 uhhuihh fgge11u v444444 hhhhhhe hhhaa44 hhhhlrh haa4aah hha4444 v1248gv 6444446
g884221 c44444c 4a00000 000000v 8400000 00fhhjd gguhhhu 00fgggf 11fhhhf 00ehvgf 78u8888 00fhf1u
gguhhhh 40c4446 206222s gghisih c444443 00ullll 00uhhhh 00ehhhe 00uhhug 00fhhf1 00noggg 00fge1u
88u8887 00hhhhf 00hhaa4 00hllla 00ha4ah 00hhf1u 00v248v 344o443 4444444 o44344o 008l200
]]

---@param character string One that has no glyph gets the question mark's.
---@param row integer From 0.
---@param column integer From 0.
---@return boolean
return function(character, row, column)
  local glyph = (#character == 1 and character:find('[ -~]') and character or '?'):byte() - 32
  local bits = row < 7
      and column < 5
      and tonumber(GLYPHS:sub(8 * glyph + row + 1, 8 * glyph + row + 1), 32)
    or 0
  return math.floor(bits / 2 ^ (4 - column)) % 2 == 1
end
