// Turns an EJS template into code for templates.js. It has a context of its own, where no script ever runs, so EJS
// always finds the built-ins as it expects them.

(function compile(quotedTemplate) {
  const source = JSON.parse(quotedTemplate);
  const template = new ejs.Template(source, { async: true });
  try {
    template.generateSource();
  } catch (error) {
    return JSON.stringify({ code: "", names: [], error: String(error?.message) });
  }

  const code = `(async function (__scope, __started) {
    var __line = 1, __output = "";
    var __append = (text) => { if (text !== undefined && text !== null) __output += text };
    var escapeFn = (text) => text;
    var print = (...texts) => texts.forEach(__append);
    __started((__name) => __name === "__line" ? __line : eval(__name));
    with (__scope) {
      ${template.source}
    }
    return __output;
  })`;

  // Any word of the code could be a declared name. templates.js finds out which are.
  const statements = template.source.replace(/^ {4}; __(append\(".*"\)|line = \d+)$/gm, "");
  const words = /\b(var|function)\b/.test(statements) ? statements.match(/[\p{ID_Start}$_][\p{ID_Continue}$]*/gu) : [];
  const names = [...new Set(words)].filter((word) => !/^(__.*|print|escapeFn|arguments|this)$/.test(word));
  return JSON.stringify({ code, names, error: "" });
});
