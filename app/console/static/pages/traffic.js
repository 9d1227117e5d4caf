export const traffic = () => null,
  service = () => null;
