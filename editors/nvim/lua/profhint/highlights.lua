-- Heat colours, mixed from the colour scheme's own background so that they suit any theme.

local M = {}

local TINTS = { 0xffb02e, 0xffa02e, 0xff882e, 0xff6a38, 0xff4848 }
local WAITING_TINT = 0x3d9bff
local WAITING_TEXTS = { dark = '#8cc4ff', light = '#0b4fb0' }
local STRENGTHS = { 0.07, 0.12, 0.17, 0.22, 0.28 }
local TEXTS = {
  dark = { '#c9b27c', '#e8b95c', '#ffae5c', '#ff9a6b', '#ff9494' },
  light = { '#7a6420', '#8a5a00', '#9c4a00', '#a83208', '#a81020' },
}
---Each has dark text on it, in any theme.
local FRAMES = {
  ['1'] = { '#fb8a5c', 209 },
  ['2'] = { '#fba456', 215 },
  ['3'] = { '#fbc056', 221 },
  Waiting = { '#64c3f7', 81 },
  Library = { '#b0bfd0', 146 },
  Grew = { '#f98a82', 210 },
  Shrank = { '#82b9f9', 111 },
  Same = { '#d1d1d1', 252 },
}
local TERMINAL_COLOURS = { 3, 3, 3, 1, 1 }

---@param background integer
---@param tint integer
---@param strength number
---@return integer
local function mix(background, tint, strength)
  local colour = 0
  for _, place in ipairs({ 0x10000, 0x100, 1 }) do
    local from, to = math.floor(background / place) % 256, math.floor(tint / place) % 256
    colour = colour + math.floor(from + (to - from) * strength) * place
  end
  return colour
end

---@type table<string, table>
local ours = {}

---Replaces our earlier colour, but not one that the user or the colour scheme has set.
---@param name string
---@param colours vim.api.keyset.highlight
local function define(name, colours)
  local current = vim.api.nvim_get_hl(0, { name = name })
  if vim.tbl_isempty(current) or vim.deep_equal(current, ours[name]) then
    vim.api.nvim_set_hl(0, name, colours)
    ours[name] = vim.api.nvim_get_hl(0, { name = name })
  end
end

function M.define()
  local background = vim.api.nvim_get_hl(0, { name = 'Normal', link = false }).bg
    or (vim.o.background == 'dark' and 0x1c1c1c or 0xffffff)
  for level = 1, #TINTS do
    define('ProfhintHeat' .. level, { bg = mix(background, TINTS[level], STRENGTHS[level]) })
    define('ProfhintWaiting' .. level, { bg = mix(background, WAITING_TINT, STRENGTHS[level]) })
    define(
      'ProfhintHint' .. level,
      { fg = TEXTS[vim.o.background][level], ctermfg = TERMINAL_COLOURS[level], bold = level > 3 }
    )
  end
  for name, colour in pairs(FRAMES) do
    define(
      'ProfhintFlame' .. name,
      { fg = '#1b1b1b', bg = colour[1], ctermfg = 16, ctermbg = colour[2] }
    )
  end
  define('ProfhintHintWaiting', { fg = WAITING_TEXTS[vim.o.background], ctermfg = 4 })
  define('ProfhintFlameSelected', { reverse = true, bold = true })
  define('ProfhintHere', { link = 'Special' })
  define('ProfhintHint0', { link = 'Comment' })
  define('ProfhintLens', { link = 'Comment' })
end

local group = vim.api.nvim_create_augroup('profhint.highlights', {})
vim.api.nvim_create_autocmd(
  'ColorScheme',
  { group = group, callback = vim.schedule_wrap(M.define) }
)
vim.api.nvim_create_autocmd(
  'OptionSet',
  { group = group, pattern = 'background', callback = vim.schedule_wrap(M.define) }
)

return M
