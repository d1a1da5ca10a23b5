-- Draws hints, heat and lenses as extmarks of our own, so that other servers keep theirs.

local config = require('profhint.config')

local M = {}

local TYPING_PAUSE_MS = 80
---The columns that a hint's share needs.
local HINT_ROOM = 8
local hints = vim.api.nvim_create_namespace('profhint.hints')
local lenses = vim.api.nvim_create_namespace('profhint.lenses')
local runnables = vim.api.nvim_create_namespace('profhint.runnables')
---The number of the latest change of each buffer that is followed.
---@type table<integer, integer>
local changes = {}

require('profhint.highlights').define()

---Whether some window that shows a buffer cuts off text of this width.
---@param buffer integer
---@param width integer
---@return boolean
local function is_cut_off(buffer, width)
  return vim.iter(vim.fn.win_findbuf(buffer)):any(function(window)
    local info = vim.fn.getwininfo(window)[1]
    local room = info.width - info.textoff
    -- Virtual text does not wrap, so it gets what the line's last row leaves.
    local last_row = vim.wo[window].wrap and width % math.max(room, 1) or width
    return last_row + HINT_ROOM > room
  end)
end

---@param buffer integer
---@param heat { line: integer, label: string, level: integer, stale: boolean, waiting: boolean }
local function draw_hint(buffer, heat)
  local level = heat.stale and 0 or heat.level
  local is_wait = heat.waiting and level > 0
  local background = (is_wait and 'ProfhintWaiting' or 'ProfhintHeat') .. level
  local text = vim.api.nvim_buf_get_lines(buffer, heat.line, heat.line + 1, false)[1] or ''
  vim.api.nvim_buf_set_extmark(buffer, hints, heat.line, 0, {
    virt_text_pos = is_cut_off(buffer, vim.fn.strdisplaywidth(text)) and 'right_align' or 'eol',
    virt_text = { { ' ' .. heat.label, 'ProfhintHint' .. (is_wait and 'Waiting' or level) } },
    hl_mode = 'combine',
    line_hl_group = config.get().heat and level > 0 and background or nil,
    -- Below the marks of diagnostics and debuggers.
    priority = 90,
    invalidate = true,
    undo_restore = false,
    strict = false,
  })
end

---@param buffer integer
---@param lens lsp.CodeLens
local function draw_lens(buffer, lens)
  local line = lens.range.start.line
  local indent = vim.fn.strdisplaywidth(
    (vim.api.nvim_buf_get_lines(buffer, line, line + 1, false)[1] or ''):match('^%s*')
  )
  local mark = {
    virt_lines = { { { (' '):rep(indent) .. lens.command.title, 'ProfhintLens' } } },
    virt_lines_above = true,
    strict = false,
  }
  -- A window does not scroll above the first line.
  local first_line_mark = { virt_text = { { lens.command.title, 'ProfhintLens' } } }
  vim.api.nvim_buf_set_extmark(buffer, lenses, line, 0, line == 0 and first_line_mark or mark)
end

---@param buffer integer
---@param runnable { line: integer, changed: boolean }
local function draw_runnable(buffer, runnable)
  vim.api.nvim_buf_set_extmark(buffer, runnables, runnable.line, 0, {
    virt_text = {
      { runnable.changed and '● Profile · Compare with HEAD' or '● Profile', 'ProfhintLens' },
    },
    hl_mode = 'combine',
    strict = false,
  })
end

---Replaces the marks of a namespace with what the server answers. With no method, it clears them.
---@param buffer integer
---@param namespace integer
---@param method? string
---@param params table
---@param draw fun(buffer: integer, item: table)
local function redraw(buffer, namespace, method, params, draw)
  local client = vim.lsp.get_clients({ name = 'profhint', bufnr = buffer })[1]
  local tick = vim.b[buffer].changedtick
  local function replace(_, items)
    if vim.api.nvim_buf_is_loaded(buffer) and vim.b[buffer].changedtick == tick then
      vim.api.nvim_buf_clear_namespace(buffer, namespace, 0, -1)
      for _, item in ipairs(items or {}) do
        draw(buffer, item)
      end
    end
  end
  if not (client and method and client:request(method, params, replace, buffer)) then
    replace()
  end
end

---@param buffer integer
function M.schedule(buffer)
  if not changes[buffer] then
    return
  end
  local change = changes[buffer] + 1
  changes[buffer] = change
  vim.defer_fn(function()
    if changes[buffer] == change and vim.api.nvim_buf_is_loaded(buffer) then
      local document = { uri = vim.uri_from_bufnr(buffer) }
      local lens_method = config.get().lenses and 'textDocument/codeLens' or nil
      local runnable_method = config.get().record_lens and 'profhint/runnables' or nil
      redraw(buffer, runnables, runnable_method, document, draw_runnable)
      redraw(buffer, hints, 'profhint/heat', document, draw_hint)
      redraw(buffer, lenses, lens_method, { textDocument = document }, draw_lens)
    end
  end, TYPING_PAUSE_MS)
end

---@param buffer integer
function M.follow(buffer)
  if not changes[buffer] then
    changes[buffer] = 0
    local function on_change()
      M.schedule(buffer)
    end
    vim.api.nvim_buf_attach(buffer, false, {
      on_lines = on_change,
      on_reload = on_change,
      on_changedtick = on_change,
      on_detach = function()
        changes[buffer] = nil
      end,
    })
  end
  M.schedule(buffer)
end

vim.api.nvim_create_autocmd('WinResized', {
  group = vim.api.nvim_create_augroup('profhint.draw', {}),
  callback = function()
    vim.tbl_map(M.schedule, vim.fn.tabpagebuflist())
  end,
})

return M
