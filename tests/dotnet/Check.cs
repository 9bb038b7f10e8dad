using System.Runtime.CompilerServices;

internal static class Check
{
    public static void That(bool holds, [CallerArgumentExpression(nameof(holds))] string claim = "")
    {
        if (!holds) throw new InvalidOperationException($"not so: {claim}");
    }

    public static void Throws<T>(Action action) where T : Exception
    {
        try { action(); } catch (T) { return; }
        throw new InvalidOperationException($"no {typeof(T)} was thrown");
    }
}
