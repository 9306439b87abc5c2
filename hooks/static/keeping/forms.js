// What is typed into a form and not yet saved.

function differs(field) {
  if (field.matches("[type=checkbox], [type=radio]")) return field.checked !== field.defaultChecked;
  if (field.matches("[type=file]")) return field.files.length > 0;
  if (field.matches("select")) {
    return field.selectedIndex !== Math.max([...field.options].findIndex((option) => option.defaultSelected), 0);
  }
  return field.matches("input, textarea") && field.value !== field.defaultValue;
}

// A form that the server refused comes back with the typed text as its default.
export const isEdited = (form) => "refused" in form.dataset || [...form.elements].some(differs);

export const holdsUnsavedText = (form) =>
  form.method === "post" &&
  [...form.querySelectorAll("textarea:not([readonly])")].some((box) => "refused" in form.dataset || differs(box));

// Logging in again, in any tab, makes the token that came with the page worthless.
export function renewToken(form) {
  const token = document.cookie.match(/(?:^|; )csrftoken=(\w+)/)?.[1];
  if (token) form.elements.csrfmiddlewaretoken.value = token;
}
