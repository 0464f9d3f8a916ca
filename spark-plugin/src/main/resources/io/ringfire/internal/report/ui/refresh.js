/* Swaps in the tab's newest contents every two seconds, until the application has gone. */
(function () {
  async function refresh() {
    if (!document.hidden) {
      const reply = await fetch(location.href);
      const page = new DOMParser().parseFromString(await reply.text(), "text/html");
      const fresh = page.getElementById("ringfire-tab");
      const shown = document.getElementById("ringfire-tab");
      if (!fresh.isEqualNode(shown)) {
        shown.replaceWith(fresh);
      }
    }
    later();
  }
  function later() {
    setTimeout(() => refresh().catch(() => (document.getElementById("ringfire-stale").hidden = false)), 2000);
  }
  later();
})();
