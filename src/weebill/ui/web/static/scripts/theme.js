// Not a module, so that it runs before the first paint.
{
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;
  addEventListener("click", (event) => {
    if (!event.target.closest("#theme")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
    // Back at the system's choice, the page follows the system again.
    localStorage.theme = root.dataset.theme === system ? "" : root.dataset.theme;
  });
}
