-- Shows why a line, or a file, has the hints that it has.

local client = require('profhint.client')

local M = {}

---@param explanation { answer: string, text: string }
local function float(explanation)
  local lines = vim.split(explanation.text, '\n', { trimempty = true })
  -- With no syntax, names stay text.
  local buffer, window =
    vim.lsp.util.open_floating_preview(lines, '', { border = 'single', focus = false })
  vim.bo[buffer].modeline = false
  vim.wo[window].linebreak = true
end

---@param is_whole_file boolean
function M.show(is_whole_file)
  local buffer = vim.api.nvim_get_current_buf()
  if #vim.lsp.get_clients({ name = 'profhint', bufnr = buffer }) == 0 then
    return client.notify('this buffer has no hints: ' .. client.why_unattached(buffer))
  end
  local argument = is_whole_file and { uri = vim.uri_from_bufnr(buffer) } or client.at_cursor({})
  client.request(
    'workspace/executeCommand',
    { command = 'profhint.explain', arguments = { argument } },
    float
  )
end

return M
