window.recscopeReady ||= (() => {
  // Streamlit adds a history entry each time that the URL is written, which would make Back stay on the same page.
  // No option changes that, and its own binding of widgets to the URL leaves out defaults and drops unknown values.
  history.pushState = function (state, title, url) {
    const samePage = new URL(url, location.href).pathname == location.pathname;
    History.prototype[samePage ? "replaceState" : "pushState"].call(history, state, title, url);
  };

  // Streamlit strips a picture's referrer policy. So pictures come with no `src`, and get it here along with the policy.
  const loadPictures = () => document.querySelectorAll("img[data-picture]:not([src])").forEach(img =>
    Object.assign(img, {referrerPolicy: "no-referrer", onerror: () => img.remove(), src: img.dataset.picture}));
  new MutationObserver(loadPictures).observe(document.body, {childList: true, subtree: true});
  loadPictures();

  // A button whose key starts with "once-" leaves the page, so a quick second click would hit what takes its place.
  let last = null;
  document.addEventListener("click", click => {
    if (last && 1000 > click.timeStamp - last.timeStamp && 10 > Math.hypot(click.x - last.x, click.y - last.y)) {
      click.stopPropagation();
    } else if (click.target.closest("[class*=st-key-once-]")) {
      last = click;
    }
  }, true);
  return true;
})();
